"""Random Avro schemas and values, and containers put together by hand."""

import io
import json
import random
import struct
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import fastavro

SYNC = bytes(range(16))
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
TEMPORAL = {"date": "int", "time-millis": "int", "time-micros": "long"} | {
    f"{local}timestamp-{unit}": "long" for local in ("", "local-") for unit in ("millis", "micros", "nanos")
}


def record(name="R", /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def logical(name, base=None, /, **more):
    return {"type": base or TEMPORAL[name], "logicalType": name, **more}


def decimal(precision, scale):
    return logical("decimal", "bytes", precision=precision, scale=scale)


def long(number):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", number)
    return out.getvalue()


def sized(data):
    return long(len(data)) + data


def header(schema, codec="null"):
    entries = [b"avro.schema", json.dumps(schema).encode(), b"avro.codec", codec.encode()]
    return b"Obj\x01" + long(2) + b"".join(map(sized, entries)) + long(0) + SYNC


def block(count, data):
    return long(count) + sized(data) + SYNC


def container(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **options)
    return out.getvalue()


def read(path, **options):
    return list(fastavro.reader(io.BytesIO(path.read_bytes()), **options))


def schema_of(path):
    return json.loads(fastavro.reader(io.BytesIO(path.read_bytes())).metadata["avro.schema"])


def data_of(path):
    """The records' bytes, whatever the blocks and the codec."""
    return b"".join(each.bytes_.getvalue() for each in fastavro.block_reader(io.BytesIO(path.read_bytes())))


def label(kind):
    return kind if isinstance(kind, str) else kind.get("name", kind["type"])


class Maker(random.Random):
    """With `plain`, there are no logical types."""

    def __init__(self, seed, plain=False):
        super().__init__(seed)
        self.plain = plain
        self.named = {}

    def define(self, kind, **more):
        made = {"type": kind, "name": f"{self.choice(['a', 'a.b'])}.T{len(self.named)}", **more}
        self.named[made["name"]] = made
        return made

    def record(self, depth=0):
        made = self.define("record", doc="Ünïcode", custom={"z": [1.5, None], "a": True}, fields=[])
        for index in range(self.randrange(6, 14) if depth == 0 else self.randrange(4)):
            made["fields"].append({"type": self.schema(depth + 1), "name": f"f{index}", "aliases": [f"old{index}"]})
        if not self.plain and self.random() < 0.3:
            made["fields"].append({"name": "next", "type": ["null", made["name"]], "default": None})
        return made

    def schema(self, depth, in_union=False):
        kinds = ["primitive"] * 4 + ["enum", "fixed"] + ([] if self.plain else ["logical", "decimal"] * 2)
        if depth < 4:
            kinds += ["record", "array", "map"] + ([] if in_union else ["union"] * 3)
        match self.choice(kinds):
            case "primitive":
                return self.choice(PRIMITIVES)
            case "enum":
                return self.define("enum", symbols=["A", "Bb", "C_3"])
            case "fixed":
                return self.define("fixed", size=self.randrange(1, 9))
            case "logical":
                return self.choice([logical("uuid", "string"), *map(logical, TEMPORAL)])
            case "decimal":
                precision = self.choice([1, 9, 17, 18, 19, 20, 38, 70])
                made = decimal(precision, self.randint(0, precision))
                if self.random() < 0.3:
                    return self.define("fixed", size=30, **{key: made[key] for key in made if key != "type"})
                return made
            case "record":
                return self.record(depth)
            case "array":
                return {"type": "array", "items": self.schema(depth + 1)}
            case "map":
                return {"type": "map", "values": self.schema(depth + 1)}
        branches = [self.schema(depth + 1, True) for _ in range(self.randint(1, 4))] + ["null"] * self.randrange(2)
        self.shuffle(branches)
        return list({label(branch): branch for branch in branches}.values())

    def integer(self, bits):
        edge = 1 << self.choice([bits - 1, self.randrange(bits)])
        return self.choice([-edge, edge - 1, self.randrange(-edge, edge)])

    def text(self):
        return "".join(self.choices('ab "\\\n\0é水😀', k=self.choice([0, 3, 9, 40])))

    def logical_value(self, kind):
        name = kind["logicalType"]
        micros = self.randrange(10**6) // 1000 * 1000 if name.endswith("millis") else self.randrange(10**6)
        if name == "decimal":
            most = 10 ** kind["precision"] - 1
            digits = max(-most, min(most, self.integer(self.choice([9, 65, 240]))))
            # fastavro spends a needless byte on -128, -32768 and so on, which would spoil comparing bytes.
            digits += digits < 0 and digits.bit_count() == 1
            return Decimal(f"{digits}e-{kind['scale']}")
        if name == "uuid":
            return uuid.UUID(int=self.getrandbits(128))
        if name == "date":
            return date.fromordinal(self.randint(1, date.max.toordinal()))
        if name.startswith("time-"):
            return time(self.randrange(24), self.randrange(60), self.randrange(60), micros)
        if name.endswith("nanos") or name.startswith("local"):
            return self.integer(64 if name.endswith("nanos") else 44)
        return EPOCH + timedelta(seconds=self.integer(36), microseconds=micros)

    def value(self, kind):
        if isinstance(kind, list):
            branch = self.choice(kind)
            return label(branch), self.value(branch)
        kind = self.named.get(kind, {"type": kind}) if isinstance(kind, str) else kind
        if "logicalType" in kind:
            return self.logical_value(kind)
        return {
            "null": lambda: None,
            "boolean": lambda: self.random() < 0.5,
            "int": lambda: self.integer(32),
            "long": lambda: self.integer(64),
            "float": lambda: struct.unpack("f", struct.pack("f", self.uniform(-1e6, 1e6)))[0],
            "double": lambda: self.uniform(-1, 1) * 10.0 ** self.randint(-30, 30),
            "bytes": lambda: self.randbytes(self.randrange(20)),
            "string": self.text,
            "enum": lambda: self.choice(kind["symbols"]),
            "fixed": lambda: self.randbytes(kind["size"]),
            "array": lambda: [self.value(kind["items"]) for _ in range(self.randrange(4))],
            "map": lambda: {self.text(): self.value(kind["values"]) for _ in range(self.randrange(4))},
            "record": lambda: {field["name"]: self.value(field["type"]) for field in kind["fields"]},
        }[kind["type"]]()
