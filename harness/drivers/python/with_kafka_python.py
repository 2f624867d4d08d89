"""kafka-python."""

from __future__ import annotations

import time

import kafka

from client import POLL_SECONDS, BaseConsumer, BaseProducer, Outcome, Outgoing, Partition, Sending
from options import Dialect, Rebalances, find, incoming
from protocol import Json, UnsupportedError

# A join can be lost when a poll ends in the middle of it, so polls are as long as in the library's examples. They are
# short only just after records came, which is when a commit, seek or close is about to follow.
LONG_POLL_SECONDS = 1.0
SHORT_POLLS_FOR_SECONDS = 0.5

DEPRECATED = getattr(kafka.KafkaProducer, "DEPRECATED_CONFIGS", ())
DIALECT = Dialect(
    ("kafka",), [*kafka.KafkaProducer.DEFAULT_CONFIG, *DEPRECATED], kafka.KafkaConsumer.DEFAULT_CONFIG, idle=DEPRECATED
)
AbstractTokenProvider = find("kafka.net.sasl.oauth", "kafka.sasl.oauth", "kafka.oauth", name="AbstractTokenProvider")


def describe() -> Json:
    return {"version": kafka.__version__, "features": DIALECT.features()}


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc, valid-type]
    def __init__(self, token: str) -> None:
        self._token = token

    def token(self) -> str:
        return self._token


def _options(request: Json, ignored: dict[str, str]) -> Json:
    options = DIALECT.options(request, ignored)
    # JSON has no tuples.
    version = options.get("api_version")
    if version not in (None, "auto"):
        options["api_version"] = tuple(map(int, version if isinstance(version, list) else str(version).split(".")))
    security = request.get("security", {})
    if "tls" in security:
        tls = security["tls"]
        options.update(ssl_cafile=tls["ca"], ssl_certfile=tls.get("cert"), ssl_keyfile=tls.get("key"))
        options["ssl_password"] = tls.get("key_password")
    if "token" in security.get("sasl", {}):
        options["sasl_oauth_token_provider"] = TokenProvider(security["sasl"]["token"])
    return options


class Producer(BaseProducer):
    def open(self, request: Json) -> None:
        self.producer = kafka.KafkaProducer(**_options(request, self.ignored))

    def send(self, sending: Sending) -> None:
        for record in sending:
            with sending.attempt():
                sending.outcomes.append(self._hand_over(record))

    def _hand_over(self, record: Outgoing) -> Outcome:
        future = self.producer.send(record.topic, record.value, record.key, **record.keywords(timestamp="timestamp_ms"))
        if future.failed():
            raise future.exception

        def outcome() -> tuple[int, int]:
            written = future.get()
            return written.partition, written.offset

        return outcome

    def begin(self) -> None:
        self._require_transactions()
        if not self.transactional:
            self.producer.init_transactions()
        self.producer.begin_transaction()

    def end(self, *, commit: bool) -> None:
        self._require_transactions()
        if commit:
            self.producer.commit_transaction()
        else:
            self.producer.abort_transaction()

    def close(self) -> None:
        self.producer.close()

    def _require_transactions(self) -> None:
        if not hasattr(self.producer, "init_transactions"):
            raise UnsupportedError("this version of kafka-python has no transactions")


class Listener(Rebalances, kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    pass


class Consumer(BaseConsumer):
    short_polls_until = 0.0

    def subscribe(self, request: Json) -> None:
        self.consumer = kafka.KafkaConsumer(**_options(request, self.ignored))
        self.consumer.subscribe(request["topics"], listener=Listener(self))

    def poll(self) -> None:
        short = self.owned and time.monotonic() < self.short_polls_until
        records = incoming(self.consumer.poll(timeout_ms=int(1000 * (POLL_SECONDS if short else LONG_POLL_SECONDS))))
        if not records:
            return
        self.short_polls_until = time.monotonic() + SHORT_POLLS_FOR_SECONDS
        self.deliver(records)
        if self.commit_each_poll:
            try:
                self.consumer.commit()
            except Exception as error:
                self.report(error)

    def commit(self, offsets: dict[Partition, int]) -> None:
        # The metadata, and in later releases the leader epoch.
        rest = ("", -1)[: len(kafka.OffsetAndMetadata._fields) - 1]
        self.consumer.commit(
            {kafka.TopicPartition(*at): kafka.OffsetAndMetadata(offset, *rest) for at, offset in offsets.items()}
        )

    def seek(self, partition: Partition, offset: int) -> None:
        self.consumer.seek(kafka.TopicPartition(*partition), offset)

    def pause(self) -> None:
        self.consumer.pause(*self.consumer.assignment())

    def resume(self) -> None:
        self.consumer.resume(*self.consumer.assignment())

    def close(self) -> None:
        self.consumer.close()
