"""Kafka Connect, as one standalone worker that runs one connector."""

from collections.abc import Mapping
from pathlib import Path

from bench.contenders import FOLDER
from bench.kafka.broker import JAVA, Broker, write_properties
from bench.postgres.peers import DRIVER
from bench.postgres.server import HOST, free_port


def connect_command(broker: Broker, converter: str, connector: Mapping[str, object], jars: Path = DRIVER) -> list[str]:
    settings = {
        "bootstrap.servers": broker.address,
        "listeners": f"http://{HOST}:{free_port()}",
        "offset.storage.file.filename": "offsets",
        "plugin.discovery": "service_load",
        "producer.batch.size": 1_000_000,  # and compressed, as Penstock's are
        "producer.compression.type": "snappy",
        **{f"{part}.converter": f"org.apache.kafka.connect.{converter}" for part in ("key", "value")},
        **{f"{part}.converter.schemas.enable": "false" for part in ("key", "value")},
    }
    files = write_properties(FOLDER / "worker", settings), write_properties(FOLDER / "connector", connector)
    main = "org.apache.kafka.connect.cli.ConnectStandalone"
    return [*JAVA, "-XX:+UseParallelGC", "-Xmx1g", "-classpath", f"{jars}/*", main, *files]
