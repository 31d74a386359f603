"""A stand-in for Confluent's schema registry on loopback, written from its documentation. It is not the real one."""

import base64
import io
import json
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import fastavro

PROMOTIONS = {"int": {"long", "float", "double"}, "long": {"float", "double"}, "float": {"double"}}
PROMOTIONS |= {"string": {"bytes"}, "bytes": {"string"}}


def frame(schema_id, schema, datum):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, schema, datum)
    return struct.pack(">bI", 0, schema_id) + body.getvalue()


def id_in(framed):
    magic, schema_id = struct.unpack_from(">bI", framed)
    assert magic == 0
    return schema_id


def branches(schema):
    union = schema if isinstance(schema, list) else [schema]
    return {each["type"] if isinstance(each, dict) else each for each in union}


def why_not_backward_compatible(old, new):
    """Compares only the top-level fields of two records."""
    old_types = {field["name"]: branches(field["type"]) for field in old["fields"]}
    for field in new["fields"]:
        name, readable = field["name"], branches(field["type"])
        if name not in old_types and "default" not in field:
            return f"READER_FIELD_MISSING_DEFAULT_VALUE: the field '{name}' has no default"
        if any(not ({written} | PROMOTIONS.get(written, set())) & readable for written in old_types.get(name, ())):
            return f"TYPE_MISMATCH: the type of the field '{name}' does not match"
    return None


class Refusal(Exception):
    def __init__(self, status, code, message):
        self.status = status
        self.body = {"error_code": code, "message": message}


class RegistryStandIn:
    """Ids start at 101, so that none is mistaken for a version."""

    def __init__(self):
        self.subjects = {}  # The ids of each subject's versions.
        self.requests = []  # (method, path as sent, status)
        self.checks_compatibility = True
        self.refusal = None  # A reason to refuse every new schema with 409.
        self.outage = None  # A status to answer everything with.
        self._authorization = None
        self._entries = {}
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.registry = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def require_basic(self, user, password):
        self._authorization = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()

    def require_bearer(self, token):
        self._authorization = "Bearer " + token

    def config(self, url=None, **auth):
        """The text of a conduit.yaml that names this registry."""
        confluent = {"connection-string": url or self.url} | ({"auth": auth} if auth else {})
        return json.dumps({"schema-registry": {"type": "confluent", "confluent": confluent}})

    def add(self, subject, schema, references=()):
        entry = {"schema": json.dumps(schema)} | ({"references": list(references)} if references else {})
        with self._lock:
            known = {json.dumps(each): schema_id for schema_id, each in self._entries.items()}
            schema_id = known.get(json.dumps(entry), 101 + len(known))
            if schema_id not in self.subjects.get(subject, []):
                self._check(subject, schema)
                self._entries[schema_id] = entry
                self.subjects.setdefault(subject, []).append(schema_id)
        return schema_id

    def schema(self, schema_id):
        return json.loads(self._entries[schema_id]["schema"])

    def versions(self, subject):
        return [self.schema(schema_id) for schema_id in self.subjects.get(subject, [])]

    def decode(self, framed):
        body = io.BytesIO(framed[5:])
        datum = fastavro.schemaless_reader(body, self.schema(id_in(framed)))
        assert body.read() == b""
        return datum

    def _check(self, subject, schema):
        reason = self.refusal
        if not reason and self.checks_compatibility and subject in self.subjects and "fields" in schema:
            reason = why_not_backward_compatible(self.versions(subject)[-1], schema)
        if reason:
            raise Refusal(409, 409, f"Schema being registered is incompatible with an earlier schema: {reason}")

    def _register(self, subject, body):
        try:
            schema = json.loads(body["schema"])
            if not body.get("references"):
                fastavro.parse_schema(schema)
        except Exception as error:
            raise Refusal(422, 42201, f"Invalid schema: {error}") from error
        return {"id": self.add(subject, schema, body.get("references", ()))}

    def _ids(self, subject):
        if subject not in self.subjects:
            raise Refusal(404, 40401, f"Subject '{subject}' not found.")
        return self.subjects[subject]

    def _version(self, subject, version):
        ids = self._ids(subject)
        number = len(ids) if version == "latest" else int(version)
        if not 0 < number <= len(ids):
            raise Refusal(404, 40402, f"Version {version} not found.")
        return {"subject": subject, "version": number, "id": ids[number - 1]} | self._entries[ids[number - 1]]

    def answer(self, method, path, authorization, body):
        if self.outage:
            raise Refusal(self.outage, self.outage * 100 + 1, "Error in the backend data store")
        if self._authorization not in (None, authorization):
            raise Refusal(401, 401, "Unauthorized")
        match method, *map(unquote, urlsplit(path).path.split("/")[1:]):
            case "POST", "subjects", subject, "versions":
                return self._register(subject, json.loads(body))
            case "POST", "subjects", subject:
                for number, schema_id in enumerate(self._ids(subject), 1):
                    if self.schema(schema_id) == json.loads(json.loads(body)["schema"]):
                        return self._version(subject, number)
                raise Refusal(404, 40403, "Schema not found")
            case "GET", "subjects", subject, "versions", version:
                return self._version(subject, version)
            case "GET", "subjects":
                return list(self.subjects)
            case "GET", "schemas", "ids", schema_id:
                if int(schema_id) not in self._entries:
                    raise Refusal(404, 40403, f"Schema {schema_id} not found")
                return self._entries[int(schema_id)]
        raise Refusal(404, 404, "HTTP 404 Not Found")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server.registry
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, answer = 200, registry.answer(self.command, self.path, self.headers["Authorization"], body)
        except Refusal as refusal:
            status, answer = refusal.status, refusal.body
        registry.requests.append((self.command, self.path, status))
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
