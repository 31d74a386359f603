"""Debezium, as a contender."""

import shutil
from dataclasses import dataclass, field

from bench import BUILD
from bench.contenders import OUTPUT
from bench.postgres.contenders import Reader
from bench.postgres.inputs import PUBLICATION, SLOT, Backlog
from bench.postgres.server import HOST

DRIVER = BUILD / "bench" / "debezium"


@dataclass
class Debezium(Reader):
    name: str = field(default="Debezium", kw_only=True)

    def is_available(self) -> bool:
        return shutil.which("java") is not None and (DRIVER / "ToFile.class").exists()

    def settings(self) -> dict[str, object]:
        return {
            "name": "bench",
            "topic.prefix": "bench",
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": HOST,
            "database.port": self.data.source.port,
            "database.user": "postgres",
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "slot.name": SLOT,
            "publication.name": PUBLICATION,
            "snapshot.mode": "no_data" if isinstance(self.data, Backlog) else "initial",
            "tombstones.on.delete": "false",
            "poll.interval.ms": 10,
        }

    def command(self) -> list[str]:
        settings = self.settings() | {
            "offset.storage": "org.apache.kafka.connect.storage.FileOffsetBackingStore",
            "offset.storage.file.filename": "offsets",
            "converter.schemas.enable": "false",
        }
        java = ["java", "-XX:+UseParallelGC", "-classpath", f"{DRIVER}:{DRIVER}/*", "ToFile"]
        return [*java, str(OUTPUT), str(self.data.records), *(f"{name}={value}" for name, value in settings.items())]

    def note(self) -> str:
        if not self.is_available():
            return "skipped; `make bench` fetches it."
        return (
            "its embedded engine, writing JSON events with no schemas to a synced file. Its time includes the JVM's "
            "start, but no shutdown; checked by count."
        )
