"""A real Apache Kafka broker on loopback, with confluent-kafka to write to it and to judge what it holds."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    NewTopic,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from harness import ROOT, TIMEOUT, wait_until
from postgres_server import free_port
from proxy import Proxy

JARS = Path(os.environ.get("PENSTOCK_KAFKA_JARS", ROOT / "build" / "kafka"))
USER = "penstock"
PASSWORD = "broker-password-7Qx"
NUMBERS = itertools.count(1)

# MUTUAL asks for a client's certificate. PROXIED tells clients to come back through `Broker.proxy`.
LISTENERS = {
    "CONTROLLER": "PLAINTEXT",
    "PLAINTEXT": "PLAINTEXT",
    "PROXIED": "PLAINTEXT",
    "TLS": "SSL",
    "MUTUAL": "SSL",
    "SASL": "SASL_PLAINTEXT",
    "SASLTLS": "SASL_SSL",
}

SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": ",".join(f"{name}:{protocol}" for name, protocol in LISTENERS.items()),
    "listener.name.mutual.ssl.client.auth": "required",
    "ssl.keystore.type": "PEM",
    "ssl.truststore.type": "PEM",
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 100,
    "group.coordinator.append.linger.ms": 0,
    "num.network.threads": 1,
    "num.io.threads": 2,
    "log.cleaner.dedupe.buffer.size": 2**21,
    "log.index.size.max.bytes": 2**16,
    # A killed broker cannot register again until its session is over.
    "broker.heartbeat.interval.ms": 250,
    "broker.session.timeout.ms": 3000,
    "controller.quorum.election.timeout.ms": 100,
}

JAAS = f"""KafkaServer {{
  org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";
  org.apache.kafka.common.security.scram.ScramLoginModule required;
}};
"""


def unique(prefix="topic"):
    """A name that no other test has used."""
    return f"{prefix}-{next(NUMBERS)}"


def free_ports(names):
    return {name: free_port() for name in names}


def make_certificate(folder, name, signer=None):
    """Writes NAME.key and NAME.crt, for 127.0.0.1. With no signer it is an authority."""
    command = f"openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name}"
    command += f" -keyout {name}.key -out {name}.crt"
    if signer:
        command += f" -CA {signer}.crt -CAkey {signer}.key"
        command += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


def values(messages):
    return [message.value() for message in messages]


class Broker:
    """Each call uses a client of its own, so that a restart of the broker does not matter."""

    def __init__(self):
        assert any(JARS.glob("kafka_*.jar")), f"{JARS} holds no broker: run `make build/kafka/fetched`"
        self.folder = Path(tempfile.mkdtemp(prefix="penstock-kafka-"))
        self.ports = free_ports(LISTENERS)
        self.proxy = Proxy(self.ports["PROXIED"])
        self.servers = self.address("PLAINTEXT")
        self._process = None
        self._write_files()
        cluster = uuid.uuid4().hex[:21] + "A"
        self._java("kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", cluster).wait()

    def _write_files(self):
        for name, signer in (("ca", None), ("broker", "ca"), ("client", "ca"), ("stranger", None)):
            make_certificate(self.folder, name, signer)
        settings = SETTINGS | {
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()),
            "advertised.listeners": ",".join(f"{name}://{self.address(name)}" for name in LISTENERS),
            "controller.quorum.voters": "1@" + self.address("CONTROLLER"),
            "log.dirs": self.folder / "data",
            "ssl.keystore.location": self.folder / "broker.pem",
            "ssl.truststore.location": self.folder / "ca.crt",
        }
        (self.folder / "server.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        (self.folder / "broker.pem").write_text(self.pem("broker.key") + self.pem("broker.crt"))
        (self.folder / "jaas.conf").write_text(JAAS)

    def _java(self, *arguments):
        options = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
        options += ["-Djava.net.preferIPv4Stack=true"]
        options += ["-Djava.security.auth.login.config=jaas.conf", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        with (self.folder / "log.txt").open("a") as log:
            command = ["java", *options, "-classpath", JARS.resolve() / "*", *arguments]
            return subprocess.Popen(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()

    def address(self, listener):
        return f"127.0.0.1:{self.proxy.port if listener == 'PROXIED' else self.ports[listener]}"

    def pem(self, name):
        """The `.crt` or `.key` of `ca`, of `broker` and `client`, which it signed, or of `stranger`."""
        return (self.folder / name).read_text()

    def start(self):
        """Returns once the broker answers. It may be running already."""
        if self._process and self._process.poll() is None:
            return
        self._process = self._java("kafka.Kafka", "server.properties")
        admin = self.admin()
        for _ in range(TIMEOUT):
            assert self._process.poll() is None, self.log
            try:
                admin.list_topics(timeout=1)
                return
            except KafkaException:
                continue
        raise AssertionError(f"the broker never answered:\n{self.log}")

    def stop(self):
        self._process.terminate()
        self._process.wait(TIMEOUT)

    def kill(self):
        self._process.kill()
        self._process.wait()

    @contextmanager
    def frozen(self):
        """Connections stay open, and get no answer."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def remove(self):
        if self._process:
            self.kill()
        self.proxy.close()
        shutil.rmtree(self.folder)

    def _client(self, settings):
        quick = {"reconnect.backoff.max.ms": 100, "retry.backoff.ms": 10, "socket.nagle.disable": True}
        return {"bootstrap.servers": self.servers, "log_level": 0} | quick | settings

    def admin(self):
        return AdminClient(self._client({}))

    def producer(self, **settings):
        return Producer(self._client({"linger.ms": 0, "enable.idempotence": False, "max.in.flight": 1} | settings))

    def consumer(self, **settings):
        own = {"group.id": "judge", "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 5}
        return closing(Consumer(self._client(own | settings)))

    def add_scram_user(self):
        admin = self.admin()
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            change = UserScramCredentialUpsertion(USER, ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
            admin.alter_user_scram_credentials([change])[USER].result(TIMEOUT)

    def new_topic(self, partitions=1, name=None, **config):
        name = name or unique()
        admin = self.admin()
        admin.create_topics([NewTopic(name, partitions, 1, config=config)])[name].result(TIMEOUT)
        wait_until(lambda: len(self.partitions(name)) == partitions)
        return name

    def delete_topic(self, topic):
        admin = self.admin()
        admin.delete_topics([topic])[topic].result(TIMEOUT)
        wait_until(lambda: not self.partitions(topic))

    def expire(self, topic, before):
        """Removes the first partition's oldest messages, as retention does."""
        admin = self.admin()
        for deletion in admin.delete_records([TopicPartition(topic, 0, before)]).values():
            deletion.result(TIMEOUT)

    def topics(self):
        return self.admin().list_topics(timeout=TIMEOUT).topics

    def partitions(self, topic):
        """Empty if there is no such topic. Asking for one by name would create it."""
        found = self.topics().get(topic)
        return sorted(found.partitions) if found else []

    def send(self, topic, *messages, **settings):
        """A message is a value, or a dict of `value`, `key`, `headers`, `partition` and `timestamp`."""
        errors = []
        producer = self.producer(**settings)
        for message in messages:
            parts = message if isinstance(message, dict) else {"value": message}
            producer.produce(topic, on_delivery=lambda error, _: errors.append(error), **parts)
        producer.flush(TIMEOUT)
        assert errors == [None] * len(messages)

    def read(self, topic, isolation="read_committed"):
        """All that the topic holds, partition by partition."""
        messages = []
        unfinished = set(self.partitions(topic))
        with self.consumer(**{"isolation.level": isolation, "auto.offset.reset": "earliest"}) as consumer:
            consumer.assign([TopicPartition(topic, partition, 0) for partition in unfinished])
            while unfinished:
                message = consumer.poll(TIMEOUT / 4)
                assert message is not None, f"{topic} has no end"
                if message.error() is None:
                    messages.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
        return sorted(messages, key=lambda message: message.partition())

    def read_settled(self, topic):
        """As `read`, once no transaction is open. A commit returns before its markers have reached the partitions."""
        wait_until(lambda: self.end(topic, "read_committed") == self.end(topic))
        return self.read(topic)

    def end(self, topic, isolation="read_uncommitted"):
        """The sum of the partitions' next offsets, by default with open transactions."""
        with self.consumer(**{"isolation.level": isolation}) as consumer:
            places = [TopicPartition(topic, partition) for partition in self.partitions(topic)]
            return sum(consumer.get_watermark_offsets(place, TIMEOUT)[1] for place in places)

    def wait_for(self, topic, count, describe=lambda: ""):
        """All that the topic holds, once that is at least `count` messages."""
        wait_until(lambda: len(self.read(topic)) >= count, describe)
        return self.read(topic)

    def committed(self, group, topic):
        """The group's next offset in each partition for which it has one."""
        admin = self.admin()
        offsets = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group].result(TIMEOUT)
        return {each.partition: each.offset for each in offsets.topic_partitions if each.topic == topic}

    def shares(self, group):
        """How many partitions each member of the group has, sorted."""
        admin = self.admin()
        try:
            members = admin.describe_consumer_groups([group])[group].result(TIMEOUT).members
        except KafkaException:
            return []
        return sorted(len(member.assignment.topic_partitions) for member in members)

    def source(self, topics, name="in", **settings):
        """A killed member holds its partitions until its session is over, so the session is short."""
        own = {"servers": self.servers, "topics": topics, "readFromBeginning": True}
        own |= {"properties.session.timeout.ms": 3000, "properties.heartbeat.interval.ms": 200}
        return {"id": name, "type": "source", "plugin": "kafka", "settings": own | settings}

    def destination(self, topic=None, name=None, **settings):
        """The broker keeps an exactly-once destination's positions under its id, so each topic gets another."""
        name = name or (f"to-{topic}" if settings.get("exactlyOnce") else "out")
        own = {"servers": self.servers} | ({"topic": topic} if topic else {})
        return {"id": name, "type": "destination", "plugin": "kafka", "settings": own | settings}
