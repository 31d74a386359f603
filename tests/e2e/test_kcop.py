"""IBM's KCOP formats and its schema modification language, as a preview of the kafka destination shows them."""

import base64
import io
import json
from dataclasses import dataclass, field

import fastavro
import pytest
from harness import destination, source, text, wrapped

PACKAGE = "com.datamirror.ts.target.publication.userexit.sample.kafka."
TOPIC = "kafka1.sub1.sourcedb.iidr.ibmers"
ON_SCHEMA = "MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS"
ON_FIELD = "MODIFY_FIELD_value.SOURCEDB.IIDR.IBMERS"

IBM_SAMPLE = """\
schema.registry.url=http://localhost:8081
audit.jcfs=ENTTYP,CCID
MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS_SET_NAMESPACE = x.y.z
MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS_SET_NAME = alpha
MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS_SET_DOC = sampleDoc
MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS_SET_IS-ERROR = true
MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS_SET_ALIAS-RP = ibmers,blues
MODIFY_SCHEMA_value.SOURCEDB.IIDR.IBMERS_SET_ATTRIBUTE =
"header1":"cool","header2":25,"header3":true
MODIFY_FIELD_value.SOURCEDB.IIDR.IBMERS$IMAGE2_SET_NAME = IMAGE3
MODIFY_FIELD_value.SOURCEDB.IIDR.IBMERS$IMAGE2_SET_ALIAS-AP = image2
MODIFY_FIELD_value.SOURCEDB.IIDR.IBMERS$image2_SET_ATTRIBUTE =
"fheader1":"cool","fheader2":25,"fheader3":true
"""

ID = {"name": "ID", "type": "INTEGER", "key": True}
IBMERS = [
    ID,
    {"name": "DEPT", "type": "CHAR(4)"},
    {"name": "PAY", "type": "DECIMAL(7,2)", "notNull": True},
    {"name": "HIRED", "type": "TIMESTAMP", "notNull": True},
    {"name": "IMAGE2", "type": "VARBINARY(1024)", "notNull": True},
]
PAIR = [ID, {"name": "V", "type": "VARCHAR(20)"}]


def change(operation="create", before=None, after=None, transaction=71, table="IBMERS", **metadata):
    metadata = {
        "opencdc.collection": table,
        "penstock.schema": "IIDR",
        "opencdc.createdAt": "1709373600000000000",
        "kcop.ccid": str(transaction),
        "kcop.user": "APP",
        "conduit.source.connector.id": "p:in",
    } | metadata
    return wrapped(None, operation, metadata=metadata, payload={"before": before, "after": after})


HIRED = {"ID": 1, "DEPT": "R1", "PAY": 10.5, "HIRED": "2024-03-01 09:30:00"}
RAISED = HIRED | {"DEPT": None, "PAY": 12}
IMAGE = {"IMAGE2": "\x01A"}
INSERT = change(after=HIRED | IMAGE)
HISTORY = [INSERT, change("update", HIRED, RAISED | IMAGE, 72), change("delete", RAISED, None, 73)]
OLD, NEW = {"ID": 1, "V": "a"}, {"ID": 2, "V": "b"}


@dataclass
class Message:
    topic: str
    parts: dict = field(default_factory=dict)
    headers: list = field(default_factory=list)

    @property
    def key(self):
        return self.parts["key"]

    @property
    def value(self):
        return self.parts["value"]

    @property
    def schema(self):
        return json.loads(self.parts["value schema"])

    @property
    def body(self):
        """In hex, without the frame, whose id only a run fills in."""
        assert self.value.startswith("0x0000000000")
        return self.value.removeprefix("0x0000000000").lower()

    @property
    def datum(self):
        stream = io.BytesIO(bytes.fromhex(self.body))
        # fastavro defines an error as it does a record, but reads only records.
        schema = json.loads(self.parts["value schema"].replace('"type":"error"', '"type":"record"'))
        datum = fastavro.schemaless_reader(stream, schema)
        assert not stream.read()
        return datum

    @property
    def fields(self):
        return {each["name"]: each for each in self.schema["fields"]}


def parse_messages(shown):
    messages = []
    for line in shown.split("\n")[:-1]:
        label, content = line.split(": ", 1)
        content = None if content == "(null)" else content
        if label == "replaces":
            messages.pop()
        elif label == "topic":
            messages.append(Message(content))
        elif label.startswith("header "):
            messages[-1].headers.append((label.removeprefix("header "), content))
        else:
            messages[-1].parts[label] = content
            if label.endswith("schema"):
                fastavro.parse_schema(json.loads(content))
    return messages


class Kcop:
    """A pipeline from a file of changes to Kafka."""

    def __init__(self, penstock):
        self.penstock = penstock
        self.log = ""

    def set_up(self, kind, properties="", changes=(INSERT,), columns=IBMERS, processors=(), **settings):
        self.penstock.write("in.jsonl", "".join(changes))
        self.penstock.write("kcop.properties", properties)
        settings = {
            "class": kind,
            "properties": "kcop.properties",
            "instance": "kafka1",
            "subscription": "SUB1",
        } | settings
        changes_in = source("in.jsonl", format="opencdc") | ({"attributes": columns} if columns else {})
        kcop = {f"kcop.{name}": value for name, value in settings.items() if value}
        self.penstock.pipeline(changes_in, kafka(**kcop), processors=processors)

    def visits(self):
        done = self.penstock("preview", "pipeline.yaml", "--json", "--limit", 100)
        self.log = done.stderr
        records = json.loads(done.stdout)["pipelines"][0]["sources"][0]["records"]
        return [record["steps"][-1] for record in records]

    def shown(self):
        visits = self.visits()
        assert [visit["error"] for visit in visits if visit["error"]] == []
        delivered = [visit["bytes"]["base64"] for visit in visits if visit["role"] == "destination"]
        return parse_messages("".join(base64.b64decode(each).decode() for each in delivered))

    def messages(self, *arguments, **options):
        self.set_up(*arguments, **options)
        return self.shown()

    def one(self, *arguments, **options):
        (message,) = self.messages(*arguments, **options)
        return message

    def values(self, *arguments, **options):
        return [message.value for message in self.messages(*arguments, **options)]

    def failure(self, *arguments, **options):
        self.set_up(*arguments, **options)
        error = self.visits()[-1]["error"]
        return f"{error['message']}; {error['remedy']}"

    def validate(self, properties, kind="default", expect=2, **settings):
        self.set_up(kind, properties, **settings)
        done = self.penstock("validate", "pipeline.yaml", expect=expect)
        return done.stdout + done.stderr

    def column(self, kind, sql_type, value, properties=""):
        columns = [ID, {"name": "V", "type": sql_type, "notNull": True}]
        return self.one(kind, properties, [change(after={"ID": 1, "V": value})], columns)


def kafka(**settings):
    return {"id": "out", "type": "destination", "plugin": "kafka", "settings": {"servers": "127.0.0.1:1", **settings}}


@pytest.fixture
def kcop(penstock):
    return Kcop(penstock)


# IBM's sample rules, on an insert, an update and a delete.

ID_FIELD = '{"name":"ID","type":{"type":"int","logicalType":"INTEGER","dbColumnName":"ID"},"doc":"","default":0}'
KEY_SCHEMA = '{"type":"record","name":"IBMERS","namespace":"key.SOURCEDB.IIDR","fields":[' + ID_FIELD + "]}"
BLOB = '{"type":"bytes","logicalType":"BLOB","dbColumnName":"IMAGE2","length":1024}'
HIRED_HEX = "40323032342d30332d30315430393a33303a30302e303030303030303030303030"
OLD_HEX = "020008523120200a31302e3530" + HIRED_HEX
NEW_HEX = "02020a31322e3030" + HIRED_HEX


def alpha(namespace="x.y.z", image_type=BLOB, more_fields=""):
    return (
        f'{{"type":"error","name":"alpha","namespace":"{namespace}","doc":"sampleDoc","fields":[{ID_FIELD},'
        '{"name":"DEPT","type":[{"type":"string","logicalType":"CHARACTER","dbColumnName":"DEPT","length":4},"null"],'
        '"doc":"","default":""},'
        '{"name":"PAY","type":{"type":"string","logicalType":"DECIMAL","dbColumnName":"PAY","precision":7,"scale":2},'
        '"doc":"","default":"0"},'
        '{"name":"HIRED","type":{"type":"string","logicalType":"TIMESTAMP","dbColumnName":"HIRED","length":32},'
        '"doc":"","default":""},'
        f'{{"name":"IMAGE3","type":{image_type},"doc":"","default":"","aliases":["image2"],'
        f'"fheader1":"cool","fheader2":25,"fheader3":true}}{more_fields}],'
        '"header1":"cool","header2":25,"header3":true,"aliases":["ibmers","blues"]}'
    )


def sample(kcop, name, topic, key):
    messages = kcop.messages(PACKAGE + name, IBM_SAMPLE, HISTORY)
    assert {(message.topic, message.key) for message in messages} == {(topic, key)}
    return messages


def avro_sample(kcop, name, schema):
    messages = sample(kcop, name, TOPIC, "0x000000000002")
    assert {message.parts["key schema"] for message in messages} == {KEY_SCHEMA}
    assert {message.parts["value schema"] for message in messages if message.value} == {schema}
    return [message.value and message.body for message in messages]


def test_sample_as_single_row(kcop):
    before = alpha("before.x.y.z", f'[{BLOB},"null"]')
    schema = (
        '{"type":"error","name":"AuditRecord","doc":"sampleDoc","fields":['
        f'{{"name":"beforeImage","type":["null",{before}],"doc":"sampleDoc"}},'
        f'{{"name":"afterImage","type":["null",{alpha()}],"doc":"sampleDoc"}},'
        '{"name":"A_ENTTYP","type":["null","string"]},{"name":"A_CCID","type":["null","string"]}]}'
    )
    assert avro_sample(kcop, "KcopSingleRowAvroAuditIntegrated", schema) == [
        f"0002020008523120200a31302e3530{HIRED_HEX}0401410204505402043731",
        f"02020008523120200a31302e3530{HIRED_HEX}020202020a31322e3030{HIRED_HEX}0401410204555002043732",
        f"0202020a31322e3030{HIRED_HEX}02000204444c02043733",
    ]


@pytest.mark.parametrize("name", ["KcopDefaultBehaviorIntegrated", "KcopTopicMappingIntegrated"])
def test_sample_as_rows(kcop, name):
    assert avro_sample(kcop, name, alpha()) == [OLD_HEX + "040141", NEW_HEX + "040141", None]


def test_sample_as_multi_row(kcop):
    schema = alpha(more_fields=',{"name":"A_ENTTYP","type":"string"},{"name":"A_CCID","type":"string"}')
    assert avro_sample(kcop, "KcopMultiRowAvroLiveAuditIntegrated", schema) == [
        OLD_HEX + "040141" + b"\4PT\00471".hex(),
        OLD_HEX + "00" + b"\4UB\00472".hex(),
        NEW_HEX + "040141" + b"\4UP\00472".hex(),
        NEW_HEX + "00" + b"\4DL\00473".hex(),
    ]


MOMENT = "2024-03-01T09:30:00.000000000000"
OLD_JSON = rf'"ID":1,"DEPT":{{"string":"R1  "}},"PAY":"10.50","HIRED":"{MOMENT}","IMAGE3":"\u0001A"'
NEW_JSON = rf'"ID":1,"DEPT":null,"PAY":"12.00","HIRED":"{MOMENT}","IMAGE3":"\u0001A"'


def test_sample_as_json(kcop):
    messages = sample(kcop, "KcopJsonFormatIntegrated", TOPIC + "-json", '{"ID":1}')
    assert [message.value for message in messages] == ["{" + OLD_JSON + "}", "{" + NEW_JSON + "}", None]


def test_sample_as_json_audit(kcop):
    messages = sample(kcop, "KcopJsonSingleRowAuditFormatIntegrated", TOPIC + "-json", '{"ID":1}')
    assert [message.value for message in messages] == [
        "{" + OLD_JSON + ',"A_ENTTYP":{"string":"PT"},"A_CCID":{"string":"71"}}',
        f'{{"B_ID":1,"B_DEPT":{{"string":"R1  "}},"B_PAY":"10.50","B_HIRED":"{MOMENT}","B_IMAGE3":null,{NEW_JSON},'
        '"A_ENTTYP":{"string":"UP"},"A_CCID":{"string":"72"}}',
        f'{{"B_ID":1,"B_DEPT":null,"B_PAY":"12.00","B_HIRED":"{MOMENT}","B_IMAGE3":null,'
        '"A_ENTTYP":{"string":"DL"},"A_CCID":{"string":"73"}}',
    ]


def test_sample_as_csv(kcop):
    messages = sample(kcop, "KcopLiveAuditSingleRowIntegrated", TOPIC + "-audit", None)
    assert [message.value for message in messages] == [
        rf"2024-03-02 10:00:00.000000000000,71,I,APP,\N,\N,\N,\N,\N,1,R1  ,10.50,{MOMENT},AUE=",
        rf"2024-03-02 10:00:00.000000000000,72,U,APP,1,R1  ,10.50,{MOMENT},\N,1,\N,12.00,{MOMENT},AUE=",
        rf"2024-03-02 10:00:00.000000000000,73,D,APP,1,\N,12.00,{MOMENT},\N,\N,\N,\N,\N,\N",
    ]


# What IBM's manual leaves open.


def images(message):
    return [each["type"][1] for each in message.schema["fields"][:2]]


def names(schema):
    return [each["name"] for each in schema["fields"]]


def test_attributes_may_start_on_a_later_line(kcop):
    assert (
        kcop.one("default", f'{ON_SCHEMA}_SET_ATTRIBUTE =\n\n  "a":1.50,"b":"x,\\\\"y:"\n')
        .parts["value schema"]
        .endswith(r'],"a":1.50,"b":"x,\"y:"}')
    )
    assert "names no attribute" in kcop.validate(f"{ON_SCHEMA}_SET_ATTRIBUTE =\naudit.jcfs=CCID\n")


def test_bullets_and_split_heads_are_repaired(kcop):
    rules = [f"• {ON_SCHEMA}_SET_NAME = a", "•\tMODIFY_FIELD _value.SOURCEDB.IIDR.IBMERS$PAY_SET_NAME = WAGE"]
    message = kcop.one("default", text(rules))
    assert (message.schema["name"], message.datum["WAGE"]) == ("a", "10.50")


def test_a_field_is_found_by_column_then_given_name_then_any_case(kcop):
    rules = [
        f'{ON_FIELD}$WAGE_SET_ATTRIBUTE="by":"new name"',
        f'{ON_FIELD}$dept_SET_ATTRIBUTE="by":"alias"',
        f'{ON_FIELD}$hired_SET_ATTRIBUTE="by":"any case"',
        f"{ON_FIELD}$PAY_SET_NAME=WAGE",
        f"{ON_FIELD}$ID_SET_ALIAS-AP=dept",
    ]
    for lines in (rules, rules[::-1]):
        found = {name: each["by"] for name, each in kcop.one("default", text(lines)).fields.items() if "by" in each}
        assert found == {"WAGE": "new name", "ID": "alias", "HIRED": "any case"}
    rules = [f"{ON_FIELD}$ID_SET_ALIAS-AP=x", f"{ON_FIELD}$PAY_SET_ALIAS-AP=x", f"{ON_FIELD}$x_SET_NAME=y"]
    assert 'kcop.properties:3: "x" fits both "ID" and "PAY"' in kcop.failure("default", text(rules))


def test_rules_name_the_original_schema(kcop):
    rules = IBM_SAMPLE + "MODIFY_SCHEMA_x.y.z.alpha_SET_NAME=beta\n"
    assert kcop.one("default", rules).schema["name"] == "alpha"
    assert 'kcop.properties:14:1: warning: no table has the schema "x.y.z.alpha"' in kcop.validate(rules, expect=0)


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        (f"{ON_SCHEMA}_SET_NAME=1a", "write _1a"),
        (f"{ON_SCHEMA}_SET_NAMESPACE=a.2b", "write _2b"),
        (f"{ON_SCHEMA}_SET_ALIAS-RP=a,3c", "write _3c"),
        (f"{ON_FIELD}$ID_SET_NAME=4d", "write _4d"),
        (f"{ON_SCHEMA}_SET_NAME=long", "write _long"),
    ],
)
def test_names_that_avro_forbids(kcop, rule, remedy):
    assert remedy in kcop.validate(rule)


def test_names_may_hold_the_separators(kcop):
    columns = [ID, {"name": "A_SET_B$C", "type": "INTEGER"}]
    row = change(after={"ID": 1, "A_SET_B$C": 2}, table="T_SET_NAME")
    rule = "MODIFY_FIELD_value.SOURCEDB.IIDR.T_SET_NAME$A_SET_B$C_SET_NAME=plain"
    assert kcop.one("default", rule, [row], columns).datum == {"ID": 1, "plain": 2}


def test_the_later_aliases_replace_the_earlier(kcop):
    message = kcop.one("default", f"{ON_FIELD}$PAY_SET_ALIAS-AP=a\n{ON_FIELD}$pay_SET_ALIAS-AP= b , c,b\n")
    assert message.fields["PAY"]["aliases"] == ["b", "c"]
    assert "kcop.properties:2: this replaces the rule for the same field on line 1" in kcop.log


def test_no_name_is_defined_twice(kcop):
    before, after = images(kcop.one("single-row", "", [change(after=OLD)], PAIR))
    assert (before["namespace"], after) == ("value.SOURCEDB.IIDR", "value.SOURCEDB.IIDR.IBMERS")
    before, after = images(kcop.one("single-row", "before.image.prefix=X\nafter.image.prefix=X"))
    assert (before["namespace"], after["namespace"]) == ("before.X.value.SOURCEDB.IIDR", "X.value.SOURCEDB.IIDR")


def test_a_prefix_is_a_new_first_segment(kcop):
    before, after = images(kcop.one("single-row", IBM_SAMPLE + "before.image.prefix=B_"))
    assert (before["namespace"], after["namespace"]) == ("B_.x.y.z", "x.y.z")
    assert names(before) == ["B_ID", "B_DEPT", "B_PAY", "B_HIRED", "B_IMAGE3"]
    assert before["fields"][4]["aliases"] == ["image2"]


def test_a_schema_rule_may_address_a_field(kcop):
    rules = [
        f"{ON_FIELD}$ID_SET_NAME=wins",
        f"{ON_SCHEMA}$ID_SET_NAME=loses",
        f"{ON_SCHEMA}$PAY_SET_NAME=WAGE",
        f"{ON_SCHEMA}$PAY_SET_DOC=a month ",
        f"{ON_SCHEMA}$PAY_SET_ALIAS-RP=PAY",
        f'{ON_SCHEMA}$PAY_SET_ATTRIBUTE="unit":"EUR"',
    ]
    fields = kcop.one("default", text(rules)).fields
    assert list(fields)[:3] == ["wins", "DEPT", "WAGE"]
    assert [fields["WAGE"][key] for key in ("doc", "aliases", "unit")] == ["a month ", ["PAY"], "EUR"]
    assert "ID is renamed with no alias" in kcop.log
    assert "PAY is renamed" not in kcop.log
    assert "a field has no NAMESPACE" in kcop.validate(f"{ON_SCHEMA}$PAY_SET_NAMESPACE=a")
    assert "a field has no IS-ERROR" in kcop.validate(f"{ON_SCHEMA}$PAY_SET_IS-ERROR=true")


@pytest.mark.parametrize("rule", [f"{ON_FIELD}_SET_NAME=a", f"{ON_FIELD}$IMAGE2_ALIASAP=a"])
def test_misprints_are_shown_the_right_form(kcop, rule):
    report = kcop.validate("\n" + rule)
    assert "kcop.properties:2:1: error" in report
    assert "write MODIFY_FIELD_<namespace.name>$<column>_SET_<NAME|ALIAS-AP|ATTRIBUTE>" in report


def test_the_key_has_rules_of_its_own(kcop):
    message = kcop.one("json", f"{ON_FIELD}$ID_SET_NAME=v\nMODIFY_FIELD_key.SOURCEDB.IIDR.IBMERS$ID_SET_NAME=k")
    assert message.key == '{"k":1}'
    assert message.value.startswith('{"v":1,')


def test_rules_that_match_nothing(kcop):
    kcop.one("default", f"{ON_FIELD}$PAX_SET_NAME=a\n{ON_SCHEMA}X_SET_NAME=a")
    assert 'kcop.properties:1: value.SOURCEDB.IIDR.IBMERS has no column "PAX"; did you mean "PAY"?' in kcop.log
    assert 'schema "value.SOURCEDB.IIDR.IBMERSX"; did you mean "value.SOURCEDB.IIDR.IBMERS"?' in kcop.log
    failure = kcop.failure("default", "MODIFY_SCHEMA_value.SOURCEDB.iidr.ibmers_SET_NAME=a")
    assert failure.endswith("differs in letter case from the schema's name; write value.SOURCEDB.IIDR.IBMERS")


def test_a_dot_in_a_namespace_is_plain(kcop):
    assert kcop.one("default", rf"{ON_SCHEMA}_SET_NAMESPACE=a\.b.c").schema["namespace"] == "a.b.c"


# Properties files.


@pytest.mark.parametrize(
    ("written", "doc"),
    [
        ("  KEY : a # b", "a # b"),
        ("KEY\t\f a", "a"),
        ("KEY = = a", "= a"),
        ("KEY", ""),
        ('KEY="a"  ', '"a"  '),
        ("KEY=a\\\n   b\\\\\n", "ab\\"),
        ("KEY=a\\\r\n#b\r\n", "a#b"),
        ("# comment\\\rKEY=a\r! KEY=b\r", "a"),
        (r"KEY=\t\n\q\u00e9\ud83d\ude00ü", "\t\nqé😀ü"),
        ("\ufeffKEY=a\nKEY=b", "b"),
    ],
)
def test_properties_syntax(kcop, written, doc):
    assert kcop.one("default", written.replace("KEY", f"{ON_SCHEMA}_SET_DOC")).schema["doc"] == doc


def test_charsets(kcop):
    latin = f"\n{ON_SCHEMA}_SET_DOC=é".encode("latin-1")
    assert kcop.one("default", latin, charset="ISO-8859-1").schema["doc"] == "é"
    report = kcop.validate(latin)
    assert "kcop.properties:2:1: error: the line is not UTF-8" in report
    assert "kcop.charset" in report


def test_every_bad_line_is_reported(kcop):
    lines = {
        "MODIFY_TABLE_a_SET_NAME=a": "starts with MODIFY_SCHEMA_ or MODIFY_FIELD_",
        f"{ON_SCHEMA}_SET_name=a": 'unknown keyword "name"',
        f"{ON_SCHEMA}_SET_NAME=a-b": "no legal name",
        f"{ON_SCHEMA}_SET_NAMESPACE=a..b": "no legal name",
        f"{ON_SCHEMA}_SET_IS-ERROR=yes": "no boolean",
        f'{ON_SCHEMA}_SET_ATTRIBUTE="doc":"a"': "reserved word",
        f'{ON_FIELD}$A_SET_ATTRIBUTE="a":null': "must be a string",
        f'{ON_FIELD}$B_SET_ATTRIBUTE="a":1,"a":2': "cannot be read",
        f"{ON_FIELD}$C_SET_ATTRIBUTE=a:1": "cannot be read",
        f"{ON_FIELD}$D_SET_ALIAS-RP=a": 'unknown keyword "ALIAS-RP"',
        r"MAP_DEFAULT=\u12": "four hexadecimal digits",
        "MAP_ALL=a b": "cannot be in a topic's name",
        "audit.jcfs=ENTYP": 'unknown audit field "ENTYP"',
        "header.jcfs=CCID->a,USER->a": "appears twice",
        "before.update.record.mode=SOMETIMES": "not a choice",
        "before.image.prefix=1": "starts with a digit",
        "PARTITION_DEFAULT=0": "no number of partitions",
        "date_format=qq": "unknown letter",
    }
    errors = [line for line in kcop.validate(text(lines)).splitlines() if ": error: " in line]
    assert len(errors) == len(lines)
    for number, (error, expected) in enumerate(zip(errors, lines.values(), strict=True), start=1):
        assert error.startswith(f"kcop.properties:{number}:1: ")
        assert expected in error


def test_warnings_do_not_stop_a_pipeline_or_show_secrets(kcop):
    login = "serializer.property.basic.auth.user.info=me:hunter22\n"
    report = kcop.validate("audit.jcf=CCID\n" + login + login, expect=0)
    assert 'did you mean "audit.jcfs"?' in report
    assert "kcop.properties:3:1: warning: this replaces the same key on line 2" in report
    assert "hunter22" not in report


def test_settings(kcop):
    assert kcop.one(None, instance=None, subscription=None).topic == "penstock.p.sourcedb.iidr.ibmers"
    kcop.set_up("default", "MAP_ALL=all")
    for parameter, topic in {"-file:kcop.properties": "all", "http://127.0.0.1:1": TOPIC}.items():
        settings = {"kcop.properties": parameter, "kcop.instance": "kafka1", "kcop.subscription": "SUB1"}
        kcop.penstock.pipeline(source("in.jsonl", format="opencdc") | {"attributes": IBMERS}, kafka(**settings))
        assert kcop.shown()[0].topic == topic
    assert 'did you mean "KcopJsonFormatIntegrated"?' in kcop.validate("", "KcopJsonFormatIntegrate")
    kcop.penstock.pipeline(source("in.jsonl"), kafka(**{"kcop.properties": "absent.properties"}))
    assert "absent.properties" in kcop.penstock("validate", "pipeline.yaml", expect=2).stderr


# Topics, headers and audit fields.


@pytest.mark.parametrize(
    ("properties", "topic"),
    [
        (f"MAP_DEFAULT=c\nMAP_TABLE_{TOPIC}=b\nMAP_ALL=a", "a"),
        (f"MAP_DEFAULT=c\nMAP_TABLE_{TOPIC.upper()}=b", "b"),
        (f"MAP_TABLE_{TOPIC}-json=b", "b"),
        ("MAP_DEFAULT=demoTopic \nMAP_TABLE_other=b", "demoTopic"),
        ("kafka.topic.suffix=", TOPIC),
    ],
)
def test_topics(kcop, properties, topic):
    assert kcop.one("json", properties).topic == topic


def test_names_are_cleaned(kcop):
    columns = [ID, {"name": "1 é", "type": "INTEGER"}]
    message = kcop.one("default", "", [change(after={"ID": 1}, table="Order Items")], columns)
    assert (message.topic, message.schema["name"]) == ("kafka1.sub1.sourcedb.iidr.order_items", "Order_Items")
    assert message.fields["_1__"]["type"][0]["dbColumnName"] == "1 é"
    columns = [ID, {"name": "a b", "type": "INTEGER"}, {"name": "a-b", "type": "INTEGER"}]
    assert 'two fields named "a_b"' in kcop.failure("default", "", [change(after={"ID": 1})], columns)
    assert "over 249 characters" in kcop.failure("default", subscription="s" * 240)


def test_a_file_is_named_by_its_source(kcop):
    kcop.penstock.write("in.jsonl", '{"ID":1}\n')
    rows = source("in.jsonl", "staff", format="json") | {"attributes": [ID]}
    kcop.penstock.pipeline(rows, kafka(**{"kcop.class": "json"}))
    assert kcop.shown()[0].topic == "penstock.p.sourcedb.staff.staff-json"


def test_clashing_names(kcop):
    assert 'two fields named "PAY"' in kcop.failure("multi-row", "audit.jcfs=USER->PAY")
    assert 'two fields named "B_ID"' in kcop.failure("json-audit", f"{ON_FIELD}$PAY_SET_NAME=B_ID")
    assert "another field's name" in kcop.failure("single-row", f"{ON_FIELD}$PAY_SET_ALIAS-AP=ID")
    assert "would have the same names" in kcop.validate("before.image.prefix=", "json-audit")


def test_tables_that_share_a_topic(kcop):
    kcop.messages("default", "MAP_ALL=all", [change(after=OLD), change(after=OLD, table="T")], PAIR)
    assert "IIDR.T shares the topic all with IIDR.IBMERS" in kcop.log


def test_headers(kcop):
    messages = kcop.messages("default", f"header.jcfs=ENTTYP,CCID\nHEADER_COLUMNS_{TOPIC}=PAY, DEPT", HISTORY)
    assert messages[0].headers == [("A_ENTTYP", "PT"), ("A_CCID", "71"), ("PAY", "10.50"), ("DEPT", "R1  ")]
    assert messages[2].headers == [("A_ENTTYP", "DL"), ("A_CCID", "73"), ("PAY", "12.00"), ("DEPT", None)]
    assert 'there is no column "pay"' in kcop.failure("default", f"HEADER_COLUMNS_{TOPIC}=pay")


def test_audit_fields(kcop):
    codes = "&enttyp->op, TIMSTAMP,UTC_TIMESTAMP,CCID,CODE,USER,JOBUSER,LIBRARY,OBJECT,SEQNO,CNTRRN,SYSTEM"
    from_postgres = change(after=OLD, **{"kcop.ccid": "", "postgres.txId": "9", "postgres.lsn": "1/A"})
    rows = [from_postgres, change("snapshot", after=OLD, **{"kcop.ccid": ""})]
    mirrored, refreshed = kcop.messages("multi-row", f"audit.jcfs={codes}", rows, PAIR, timeZone="Asia/Tokyo")
    assert mirrored.datum == OLD | {
        "op": "PT",
        "A_TIMSTAMP": "2024-03-02 19:00:00.000000000000",
        "A_UTC_TIMESTAMP": "2024-03-02 10:00:00.000000000000",
        "A_CCID": "9",
        "A_CODE": "R",
        "A_USER": "APP",
        "A_JOBUSER": "",
        "A_LIBRARY": "IIDR",
        "A_OBJECT": "IBMERS",
        "A_SEQNO": "4294967306",
        "A_CNTRRN": "0",
        "A_SYSTEM": "in",
    }
    assert refreshed.datum == mirrored.datum | {"op": "RR", "A_CCID": "0", "A_CODE": "U", "A_SEQNO": "0"}


def test_the_envelope_may_be_renamed(kcop):
    message = kcop.one("single-row", "audit.record.name=E\nbefore.image.field.name=b\nafter.image.field.name=a")
    assert message.schema["name"] == "E"
    assert list(message.fields) == ["b", "a", "A_ENTTYP", "A_TIMSTAMP", "A_USER", "A_JOBUSER"]


# Changes.

MOVED = {"penstock.keyChange": "true"}
KEY_CHANGES = [
    [change("update", OLD, NEW)],
    [change("delete", OLD, **MOVED), change("create", None, NEW, **MOVED)],
]


@pytest.mark.parametrize("changes", KEY_CHANGES)
def test_a_changed_key(kcop, changes):
    def shown(kind):
        return [(each.key, each.value) for each in kcop.messages(kind, "audit.jcfs=ENTTYP", changes, PAIR)]

    assert shown("json") == [('{"ID":1}', None), ('{"ID":2}', '{"ID":2,"V":{"string":"b"}}')]
    assert shown("json-audit") == [
        ('{"ID":2}', '{"B_ID":1,"B_V":{"string":"a"},"ID":2,"V":{"string":"b"},"A_ENTTYP":{"string":"UP"}}')
    ]
    assert shown("multi-row") == [
        ("0x000000000004", "0x000000000002000261045542"),
        ("0x000000000004", "0x000000000004000262045550"),
    ]


def test_half_of_a_key_change_is_not_lost(kcop):
    changes = [change("delete", OLD, **MOVED), change(after=NEW)]
    assert [each.datum["A_ENTTYP"] for each in kcop.messages("multi-row", "", changes, PAIR)] == ["DL", "PT"]
    assert kcop.one("multi-row", "", changes[:1], PAIR).datum["A_ENTTYP"] == "DL"


def test_updates_without_old_rows(kcop):
    update = [change("update", None, NEW)]
    assert "REPLICA IDENTITY FULL" in kcop.failure("single-row", "", update, PAIR)
    never = "before.update.record.mode=NEVER\naudit.jcfs=ENTTYP"
    assert kcop.one("single-row", never, update, PAIR).datum == {
        "beforeImage": None,
        "afterImage": NEW,
        "A_ENTTYP": "UP",
    }
    assert kcop.one("multi-row", never, update, PAIR).datum == NEW | {"A_ENTTYP": "UP"}
    assert kcop.one("default", "", update, PAIR).datum == NEW


def test_a_table_without_a_key(kcop):
    keyless = ([change(after={"V": "a"})], PAIR[1:])
    assert "it has no key" in kcop.failure("default", "", *keyless)
    for kind in ("json", "multi-row", "single-row", "json-audit", "csv"):
        assert kcop.one(kind, "", *keyless).key is None


def test_csv_delimiters(kcop):
    row = ([change(after={"ID": 1, "V": 'a|b,"\\'})], PAIR)
    assert kcop.one("csv", "", *row).value.endswith(r',1,a|b\,"\\')
    assert kcop.one("csv", 'field.delimiter=|\ncharacter.delimiter="', *row).value.endswith(
        r'|71|I|APP|\N|\N|"1"|"a\|b,\"\\"'
    )


def test_a_postgres_table(kcop, shop):
    shop.run("CREATE TABLE t (id int PRIMARY KEY, b bytea NOT NULL, n numeric, u uuid, d date, a int[])")
    shop.run(r"INSERT INTO t VALUES (1, '\x00ff', 1.50, NULL, 'infinity', '{1,2}')")
    kcop.penstock.pipeline(shop.source(["t"]), kafka(**{"kcop.class": "single-row"}))
    (message,) = kcop.shown()
    assert message.topic == "penstock.p.sourcedb.public.t"
    assert images(message)[0]["namespace"] == "before.value.SOURCEDB.public"
    assert message.datum["A_ENTTYP"] == "RR"
    assert message.datum["afterImage"] == {
        "id": 1,
        "b": b"\0\xff",
        "n": "1.50",
        "u": None,
        "d": "infinity",
        "a": "[1,2]",
    }


# Types.


@pytest.mark.parametrize(
    ("sql_type", "value", "avro_type", "default", "as_json"),
    [
        ("CHAR(3)", "é", ["string", "CHARACTER", 3], "", '"é  "'),
        ("VARCHAR(9)", '\b\f\x1f"/\u2028', ["string", "VARCHAR", 9], "", '"\\b\\f\\u001F\\"/\u2028"'),
        ("TEXT", "a", ["string", "VARCHAR", 2147483647], "", '"a"'),
        ("SMALLINT", -3, ["int", "SMALLINT"], 0, "-3"),
        ("BIGINT", 2**63 - 1, ["long", "BIGINT"], 0, "9223372036854775807"),
        ("DECIMAL(9,0)", -999999999, ["int", "DECIMAL", 9, 0], 0, "-999999999"),
        ("DECIMAL(10,0)", 0, ["long", "DECIMAL", 10, 0], 0, "0"),
        ("DECIMAL(18,0)", 10**18 - 1, ["long", "DECIMAL", 18, 0], 0, "999999999999999999"),
        ("DECIMAL(19,0)", 7, ["string", "DECIMAL", 19, 0], "0", '"7"'),
        ("DECIMAL(5,2)", 0, ["string", "DECIMAL", 5, 2], "0", '"0.00"'),
        ("DECIMAL", 1.5e-9, ["string", "DECFLOAT"], "0", '"0.0000000015"'),
        ("DATE", "2024-03-01", ["string", "DATE", 10], "", '"2024-03-01"'),
        ("TIME", "09:30", ["string", "TIME", 8], "", '"09:30:00"'),
        ("TIME(3)", "09:30:00.12", ["string", "TIME", 12], "", '"09:30:00.120"'),
        ("TIMESTAMPTZ", "2024-03-01T09:30:00-03:30", ["string", "TIMESTAMP", 38], "", f'"{MOMENT}-03:30"'),
        ("REAL", 1.1, ["float", "REAL"], 0.0, "1.1"),
        ("DOUBLE", 1e10, ["double", "DOUBLE"], 0.0, "1.0E10"),
        ("BOOLEAN", True, ["boolean", "BOOLEAN"], False, "true"),
        ("BLOB", "é", ["bytes", "BLOB", 2147483647], "", '"Ã©"'),
    ],
)
def test_column_types(kcop, sql_type, value, avro_type, default, as_json):
    assert kcop.column("json", sql_type, value).value == f'{{"ID":1,"V":{as_json}}}'
    message = kcop.column("default", sql_type, value)
    column = message.fields["V"]
    assert column["type"].pop("dbColumnName") == "V"
    assert (list(column["type"].values()), repr(column["default"])) == (avro_type, repr(default))
    datum, expected = message.datum["V"], json.loads(as_json)
    assert datum == (
        expected.encode("latin-1")
        if sql_type == "BLOB"
        else pytest.approx(expected)
        if sql_type == "REAL"
        else expected
    )


@pytest.mark.parametrize(
    ("properties", "sql_type", "value", "logical_type", "as_json"),
    [
        ("", "DATE", "1970-01-03", "date", "2"),
        ("", "TIMESTAMP(6)", "1970-01-01 00:00:01.000002", "timestamp-micros", "1000002"),
        ("", "TIMESTAMP(9)", "2024-03-01 09:30:00.123456789", "TIMESTAMP", '"2024-03-01 09:30:00.123456789000"'),
        ("", "TIMESTAMPTZ", "2024-03-01T09:30:00+01:00", "TIMESTAMP", '"2024-03-01 09:30:00.000000000000 +01:00"'),
        ("mirror_date_write_format=STRING\ndate_format=dd.MM.yyyy", "DATE", "2024-03-01", "DATE", '"01.03.2024"'),
        ("mirror_date_write_format=SIMPLE\ndate_format=dd.MM.yyyy", "DATE", "2024-03-01", "DATE", '"2024-03-01"'),
        (
            "mirror_timestamp_write_format=STRING\ntimestamp_format=yyyyMMdd'T'HHmmss.SSSNNN",
            "TIMESTAMP",
            "2024-03-01 09:30:00.5",
            "TIMESTAMP",
            '"20240301T093000.500000"',
        ),
    ],
)
def test_dynamic_formats(kcop, properties, sql_type, value, logical_type, as_json):
    properties += "\nmirror_write_format=DYNAMIC"
    assert kcop.column("json", sql_type, value, properties).value == f'{{"ID":1,"V":{as_json}}}'
    assert kcop.column("default", sql_type, value, properties).fields["V"]["type"]["logicalType"] == logical_type


def test_nothing_is_guessed_or_cut(kcop):
    def failure(sql_type, value, properties=""):
        columns = [ID, {"name": "V", "type": sql_type}] if sql_type else [ID]
        return kcop.failure("default", properties, [change(after={"ID": 1, "V": value})], columns)

    assert 'column "V" has no declared type' in failure(None, 1)
    assert "would lose a part of the time" in failure("TIME", "09:30:00.5")
    assert "would lose" in failure("TIMESTAMP", "2024-03-01 09:30:00.0000001", "mirror_write_format=DYNAMIC")
    assert "no declared columns" in kcop.failure("default", columns=None)


def test_field_attributes_give_a_decimal_its_figures(kcop):
    def third(scale):
        settings = {
            "fields": {"/T": "${PAY / 4}"},
            "fieldAttributes": {"/T": {"precision": "9", "scale": scale}},
        }
        return {"processors": [{"id": "e", "plugin": "expression", "settings": settings}]}

    message = kcop.one("default", **third("4"))
    assert message.datum["T"] == "2.6250"
    assert [message.fields["T"]["type"][0][figure] for figure in ("precision", "scale")] == [9, 4]
    assert 'column "T"' in kcop.failure("default", **third("2"))


# Rules for the avro format.

PLAIN_RULES = text(
    [
        "MODIFY_SCHEMA_IBMERS_SET_NAMESPACE=x.y",
        "MODIFY_SCHEMA_IBMERS_SET_DOC=People",
        "MODIFY_FIELD_IBMERS$V_SET_NAME=W",
        "MODIFY_FIELD_IBMERS$V_SET_ALIAS-AP=V",
    ]
)


def to_avro(penstock, rules, output):
    penstock.write("in.jsonl", change(after=OLD))
    penstock.write("rules.properties", rules)
    output["settings"] |= {"format": "avro", "avro.rules": "rules.properties"}
    penstock.pipeline(source("in.jsonl", format="opencdc") | {"attributes": PAIR}, output)


def container(penstock):
    with (penstock.folder / "out.avro").open("rb") as file:
        reader = fastavro.reader(file)
        return json.loads(reader.metadata["avro.schema"]), list(reader)


def test_rules_for_a_container(penstock):
    to_avro(penstock, PLAIN_RULES, destination("out.avro"))
    penstock.once()
    schema, rows = container(penstock)
    assert (schema["namespace"], schema["doc"], schema["fields"][1]["aliases"]) == ("x.y", "People", ["V"])
    assert rows == [{"ID": 1, "W": "a"}]


def test_rules_for_a_given_schema(penstock):
    letters = {"type": "enum", "name": "Letter", "symbols": ["a"]}
    fields = [
        {"name": "ID", "type": "int", "order": "descending"},
        {"name": "V", "type": letters},
        {"name": "next", "type": ["null", "R"], "default": None},
    ]
    given = json.dumps({"type": "record", "name": "R", "namespace": "n", "fields": fields})
    for rule in ("MODIFY_SCHEMA_n.R_SET_NAMESPACE=m", "MODIFY_SCHEMA_n.R_SET_DOC=d"):
        rules = text([rule, "MODIFY_FIELD_n.R$V_SET_NAME=W"])
        to_avro(penstock, rules, destination("out.avro", **{"avro.schema": given}))
        penstock.once("--state", rule[-1])
        schema, rows = container(penstock)
        assert schema["fields"][0]["order"] == "descending"
        assert rows == [{"ID": 1, "W": "a", "next": None}]
        (penstock.folder / "out.avro").unlink()


def test_rules_for_messages(kcop):
    to_avro(kcop.penstock, PLAIN_RULES, kafka())
    (message,) = kcop.shown()
    assert (message.schema["namespace"], message.datum) == ("x.y", {"ID": 1, "W": "a"})


def test_a_bad_rule_for_the_avro_format(penstock):
    to_avro(penstock, "\nMODIFY_FIELD_IBMERS_SET_NAME=W", destination("out.avro"))
    assert "rules.properties:2:1: error" in penstock("validate", "pipeline.yaml", expect=2).stderr
