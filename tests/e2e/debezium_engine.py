"""The real Debezium, as its embedded engine."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, wait_until

JARS = Path(os.environ.get("PENSTOCK_DEBEZIUM", ROOT / "build" / "bench" / "debezium"))
DRIVER = Path(__file__).with_name("CaptureDebezium.java")


class Debezium:
    def __init__(self, folder):
        self.output = folder / "debezium.jsonl"
        self.log = folder / "debezium.log"

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log.read_text(), self.log.read_text)

    def messages(self):
        """Each has a `topic`, `headers`, and as text a `key` and a `value`."""
        return [json.loads(line) for line in self.output.read_bytes().split(b"\n")[:-1]]


@contextmanager
def capture(database, folder, settings):
    """Enters once the snapshot is taken and changes are being streamed."""
    settings = {
        "name": "peer",
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "database.hostname": "127.0.0.1",
        "database.port": database.server.port,
        "database.user": "postgres",
        "database.dbname": database.name,
        "plugin.name": "pgoutput",
        "slot.name": f"debezium_{database.name}",
        "extended.headers.enabled": "false",
    } | settings
    java = ["java", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC", "-classpath", f"{JARS}/*", DRIVER]
    debezium = Debezium(folder)
    with debezium.output.open("w") as output, debezium.log.open("w") as log:
        command = [*java, *(f"{name}={value}" for name, value in settings.items())]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=log)
    try:
        debezium.wait_for_log("Processing messages")
        yield debezium
    finally:
        process.kill()
        process.wait()
