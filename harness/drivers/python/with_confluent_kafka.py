"""confluent-kafka."""

from __future__ import annotations

import contextlib
import logging
import queue
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from client import POLL_SECONDS, BaseConsumer, BaseProducer, Client, Incoming, Outcome, Outgoing, Partition, Sending
from protocol import Json, UnsupportedError, error_of

RECORDS_A_POLL = 500
# How the releases without these properties behave.
IMPLIED = (("group.protocol", "classic"),)
NO_SUCH_PROPERTY = ("No such configuration property", "not supported in this build")
TLS_PROPERTIES = {
    "ca": "ssl.ca.location",
    "cert": "ssl.certificate.location",
    "key": "ssl.key.location",
    "key_password": "ssl.key.password",
}
# A feature is there if librdkafka takes this property.
PROBES = {
    **{codec: ("compression.type", codec) for codec in ("gzip", "snappy", "lz4", "zstd")},
    **dict.fromkeys(("tls", "mtls", "encrypted-key"), ("builtin.features", "ssl")),
    **dict.fromkeys(("sasl-scram-256", "sasl-scram-512"), ("builtin.features", "sasl_scram")),
    "sasl-plain": ("builtin.features", "sasl_plain"),
    "sasl-oauthbearer": ("builtin.features", "sasl_oauthbearer"),
    "sasl-gssapi": ("builtin.features", "sasl_gssapi"),
    "idempotence": ("enable.idempotence", "true"),
    "transactions": ("transactional.id", "probe"),
    "read-committed": ("isolation.level", "read_committed"),
    "static-membership": ("group.instance.id", "probe"),
    "consumer-protocol": ("group.protocol", "consumer"),
}


def describe() -> Json:
    features = ["produce", "consume", "headers", "timestamps", "assignment", "seek", "stall", "pause"]
    features += [feature for feature, (name, value) in PROBES.items() if _refusal(name, value) is None]
    if hasattr(confluent_kafka.Consumer, "incremental_assign"):
        features.append("cooperative")
    underlying = {"librdkafka": confluent_kafka.libversion()[0]}
    return {"version": confluent_kafka.__version__, "underlying": underlying, "features": features}


def _refusal(name: str, value: Any) -> str | None:
    """Why librdkafka does not take this property, if it does not."""
    # Properties are set in order, so one that cannot exist ends the attempt before a client is made.
    last = "end.of.probe"
    try:
        confluent_kafka.Producer({name: value, last: ""})
    except KafkaException as error:
        reason: str = error.args[0].str()
        return None if last in reason else reason.strip()
    return None


def _config(client: Client, request: Json) -> Json:
    config = {}
    for name, value in {**request.get("settings", {}), **_security(request.get("security", {}))}.items():
        refusal = None if callable(value) else _refusal(name, value)
        # A refused value is passed on, for the library to raise its own error.
        if refusal is None or not any(words in refusal for words in NO_SUCH_PROPERTY):
            config[name] = value
        elif (name, value) not in IMPLIED:
            raise UnsupportedError(refusal)
    config.update({"bootstrap.servers": request["bootstrap"], "client.id": client.name})
    config["logger"] = logging.getLogger("librdkafka")
    config["error_cb"] = lambda error: _on_error(client, error)
    return config


def _on_error(client: Client, error: Any) -> None:
    if error.fatal() and isinstance(client, Consumer):
        # Comes out of poll().
        raise KafkaException(error)
    client.report(KafkaException(error), fatal=error.fatal())


def _security(security: Json) -> Json:
    config: Json = {}
    if "tls" in security:
        config["security.protocol"] = "ssl"
        config.update({name: security["tls"][part] for part, name in TLS_PROPERTIES.items() if part in security["tls"]})
    if "sasl" in security:
        sasl = security["sasl"]
        config["security.protocol"] = "sasl_ssl" if "tls" in security else "sasl_plaintext"
        config["sasl.mechanisms"] = sasl["mechanism"]
        if sasl["mechanism"] == "OAUTHBEARER":
            config["oauth_cb"] = lambda _: (sasl["token"], sasl["token_expires_ms"] / 1000)
        elif sasl["mechanism"] == "GSSAPI":
            config["builtin.features"] = "sasl_gssapi"
            config["sasl.kerberos.service.name"] = sasl["service"]
            config["sasl.kerberos.principal"] = sasl["username"]
            # The ticket comes from the keytab in the environment, with no kinit.
            config["sasl.kerberos.min.time.before.relogin"] = 0
        else:
            config.update({"sasl.username": sasl["username"], "sasl.password": sasl["password"]})
    return config


def _describe_error(error: BaseException) -> Json:
    """Every error has the same class here, so the name of its code stands in."""
    if isinstance(error, KafkaException) and error.args and isinstance(error.args[0], KafkaError):
        return {"kind": "client", "class": error.args[0].name(), "message": error.args[0].str()}
    return error_of(error)


class Producer(BaseProducer):
    describe_error = staticmethod(_describe_error)

    def open(self, request: Json) -> None:
        self.producer = confluent_kafka.Producer(_config(self, request))

    def next_request(self) -> Json:
        # Logs, errors and token refreshes are served by poll().
        while True:
            try:
                self.producer.poll(0)
            except Exception as error:
                self.report(error)
            with contextlib.suppress(queue.Empty):
                return self.inbox.get(timeout=POLL_SECONDS)

    def send(self, sending: Sending) -> None:
        for record in sending:
            with sending.attempt():
                sending.outcomes.append(self._hand_over(record))

    def _hand_over(self, record: Outgoing) -> Outcome:
        reports: list[tuple[Any, int, int | None]] = []
        options = record.keywords(timestamp="timestamp")

        def on_delivery(error: Any, message: Any) -> None:
            reports.append((error, message.partition(), message.offset()))

        while True:
            try:
                self.producer.produce(record.topic, record.value, record.key, on_delivery=on_delivery, **options)
                break
            except BufferError:
                if len(self.producer) == 0:
                    raise
                self.producer.poll(POLL_SECONDS)

        def outcome() -> tuple[int, int]:
            while not reports:
                self.producer.poll(POLL_SECONDS)
            error, partition, offset = reports[0]
            if error is not None:
                raise KafkaException(error)
            return partition, -1 if offset is None else offset

        return outcome

    def begin(self) -> None:
        if not self.transactional:
            self.producer.init_transactions()
        self.producer.begin_transaction()

    def end(self, *, commit: bool) -> None:
        if commit:
            self.producer.commit_transaction()
        else:
            self.producer.abort_transaction()

    def close(self) -> None:
        self.producer.flush()
        # Older releases have no close(): a producer ends with its last reference.
        del self.producer


class Consumer(BaseConsumer):
    describe_error = staticmethod(_describe_error)

    def subscribe(self, request: Json) -> None:
        self.batch: list[Incoming] = []
        self.paused: set[Partition] = set()
        self.consumer = confluent_kafka.Consumer({**_config(self, request), "group.id": request["group"]})
        self.consumer.subscribe(request["topics"], on_assign=self._on_assign, on_revoke=self._on_revoke)

    def poll(self) -> None:
        """The library gives one record at a time, so a batch is all that is ready."""
        try:
            message = self.consumer.poll(POLL_SECONDS)
            while message is not None and message.error() is None:
                self.batch.append(_incoming(message))
                message = self.consumer.poll(0) if len(self.batch) < RECORDS_A_POLL else None
        finally:
            self._finish_batch()
        if message is not None and message.error().code() != KafkaError._PARTITION_EOF:
            error = message.error()
            if error.fatal() or error.code() == KafkaError._FATAL:
                raise KafkaException(error)
            self.report(KafkaException(error))

    def commit(self, offsets: dict[Partition, int]) -> None:
        positions = [TopicPartition(*at, offset) for at, offset in offsets.items()]
        for committed in self.consumer.commit(offsets=positions, asynchronous=False):
            if committed.error is not None:
                raise KafkaException(committed.error)

    def seek(self, partition: Partition, offset: int) -> None:
        self.consumer.seek(TopicPartition(*partition, offset))

    def pause(self) -> None:
        if not self.owned <= self.paused:
            self.consumer.pause([TopicPartition(*at) for at in self.owned - self.paused])
            self.paused |= self.owned

    def resume(self) -> None:
        # A pause outlives the assignment, so also what has been revoked since.
        self.consumer.resume([TopicPartition(*at) for at in self.paused])
        self.paused.clear()

    def close(self) -> None:
        self.consumer.close()

    def _on_assign(self, _: Any, partitions: list[Any]) -> None:
        self._finish_batch()
        self.assigned(partitions)

    def _on_revoke(self, _: Any, partitions: list[Any]) -> None:
        self._finish_batch()
        self.revoked(partitions)

    def _finish_batch(self) -> None:
        records, self.batch = self.batch, []
        self.deliver(records)
        if records and self.commit_each_poll:
            try:
                self.commit({(record.topic, record.partition): record.offset + 1 for record in records})
            except KafkaException as error:
                self.report(error)


def _incoming(message: Any) -> Incoming:
    place = message.topic(), message.partition(), message.offset()
    return Incoming(*place, message.key(), message.value(), message.timestamp()[1], message.headers())
