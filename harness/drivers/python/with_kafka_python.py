"""kafka-python."""

from __future__ import annotations

import time
from typing import Any

import kafka

from admin_kafka_python import Admin2, Admin3, offsets_to_commit
from client import POLL_SECONDS, Client, Partition
from consuming import BaseConsumer, CommitCallback, Incoming
from options import Dialect, Rebalances, find, incoming, most_records
from producing import BaseProducer, Delivery, Outcome, Outgoing, Sending
from protocol import Json, UnsupportedError

# A join can be lost when a poll ends in the middle of it, so polls are as long as in the library's examples. They are
# short only just after records came, which is when a commit, seek or close is about to follow.
LONG_POLL_SECONDS = 1.0
SHORT_POLLS_FOR_SECONDS = 0.5

DEPRECATED = getattr(kafka.KafkaProducer, "DEPRECATED_CONFIGS", ())
DIALECT = Dialect(
    ("kafka",),
    {
        "producer": [*kafka.KafkaProducer.DEFAULT_CONFIG, *DEPRECATED],
        "consumer": kafka.KafkaConsumer.DEFAULT_CONFIG,
        "admin": kafka.KafkaAdminClient.DEFAULT_CONFIG,
    },
    idle=DEPRECATED,
)
AbstractTokenProvider = find("kafka.net.sasl.oauth", "kafka.sasl.oauth", "kafka.oauth", name="AbstractTokenProvider")


def describe() -> Json:
    features = [*DIALECT.features(), "commit-async", *Admin.features()]
    if hasattr(kafka.KafkaProducer, "send_offsets_to_transaction"):
        features.append("transactional-offsets")
    return {"version": kafka.__version__, "features": features}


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


class Admin(Admin3 if hasattr(kafka.KafkaAdminClient, "describe_groups") else Admin2):  # type: ignore[misc]
    def open(self, request: Json) -> None:
        self.admin = kafka.KafkaAdminClient(**_options(request, self.ignored))


class Producer(BaseProducer):
    def open(self, request: Json) -> None:
        self.producer = kafka.KafkaProducer(**_options(request, self.ignored))

    def send(self, sending: Sending) -> None:
        for record in sending:
            with sending.attempt():
                sending.outcomes.append(self._hand_over(record))

    def enqueue(self, sending: Sending) -> None:
        for record in sending:
            with sending.attempt():
                sending.outcomes.append(_with_callbacks(self._future(record)))

    def send_many(self, topic: str, key: bytes | None, value: bytes | None, count: int) -> None:
        for future in [self.producer.send(topic, value, key) for _ in range(count)]:
            future.get()

    def flush(self) -> None:
        self.producer.flush()

    def _future(self, record: Outgoing) -> Any:
        return self.producer.send(record.topic, record.value, record.key, **record.keywords(timestamp="timestamp_ms"))

    def _hand_over(self, record: Outgoing) -> Outcome:
        future = self._future(record)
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

    def send_offsets(self, offsets: dict[Partition, int], group: str, consumer: Client | None) -> None:
        self._require_transactions()
        metadata = consumer.group_metadata() if isinstance(consumer, Consumer) else None
        self.producer.send_offsets_to_transaction(offsets_to_commit(offsets), metadata or group)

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


def _with_callbacks(future: Any) -> Delivery:
    delivery = Delivery()
    future.add_callback(lambda written: delivery.reports.append((written.partition, written.offset)))
    future.add_errback(delivery.reports.append)
    return delivery


class Listener(Rebalances, kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    pass


class Consumer(BaseConsumer):
    short_polls_until = 0.0

    def create(self, request: Json) -> None:
        self.grouped = "assign" not in request
        self.most_records = most_records(self, request)
        self.consumer = kafka.KafkaConsumer(**_options(request, self.ignored))
        if self.style == "iterator" and "consumer_timeout_ms" in request.get("settings", {}):
            self.ignored["consumer_timeout_ms"] = "the driver sets it, to take requests while it iterates"

    def subscribe(self, topics: list[str], pattern: str | None) -> None:
        self.consumer.subscribe(topics, pattern, listener=Listener(self, self.consumer.seek))

    def assign(self, starts: dict[Partition, int | None]) -> None:
        self.consumer.assign([kafka.TopicPartition(*partition) for partition in starts])
        for partition, start in starts.items():
            if start is None:
                self.consumer.seek_to_beginning(kafka.TopicPartition(*partition))
            else:
                self.seek(partition, start)

    def poll(self) -> bool:
        records = self._take()
        if not records:
            return False
        self.deliver(records)
        self._shorten_polls()
        if self.commit_each_poll:
            try:
                self.consumer.commit()
            except Exception as error:
                self.report(error)
        return True

    def _take(self) -> list[Incoming]:
        short = not self.grouped or (self.owned and time.monotonic() < self.short_polls_until)
        timeout_ms = 0 if self.style == "zero-timeout" else int(1000 * (POLL_SECONDS if short else LONG_POLL_SECONDS))
        if self.style != "iterator":
            return incoming(self, self.consumer.poll(timeout_ms=timeout_ms, max_records=self.most_records).values())
        # The iterator reads this option for each record. By default it would wait for ever.
        self.consumer.config["consumer_timeout_ms"] = timeout_ms
        record = next(self.consumer, None)
        return [] if record is None else incoming(self, [[record]])

    def _shorten_polls(self) -> None:
        self.short_polls_until = time.monotonic() + SHORT_POLLS_FOR_SECONDS

    def commit(self, offsets: dict[Partition, int]) -> None:
        self.consumer.commit(offsets_to_commit(offsets))

    def commit_position(self) -> None:
        self.consumer.commit()

    def commit_async(self, callback: CommitCallback) -> None:
        self._shorten_polls()
        self.consumer.commit_async(callback=lambda _, told: callback(told if isinstance(told, Exception) else None))

    def group_metadata(self) -> Any:
        """None in the releases whose transactions take only a group id."""
        return self.consumer.group_metadata() if hasattr(self.consumer, "group_metadata") else None

    def seek_by_time(self, partition: Partition, timestamp: int) -> None:
        at = kafka.TopicPartition(*partition)
        found = self.consumer.offsets_for_times({at: timestamp})[at]
        if found is None:
            self.consumer.seek_to_end(at)
        else:
            self.consumer.seek(at, found.offset)

    def offsets(self, partition: Partition) -> Json:
        at = kafka.TopicPartition(*partition)
        told = {"start": self.consumer.beginning_offsets([at])[at], "end": self.consumer.end_offsets([at])[at]}
        if partition in self.owned:
            told["position"] = self.consumer.position(at)
        if self.grouped:
            committed = self.consumer.committed(at)
            told["committed"] = -1 if committed is None else committed
        return told

    def seek(self, partition: Partition, offset: int) -> None:
        self.consumer.seek(kafka.TopicPartition(*partition), offset)

    def pause(self) -> None:
        self.consumer.pause(*self.consumer.assignment())

    def resume(self) -> None:
        self.consumer.resume(*self.consumer.assignment())

    def close(self) -> None:
        self.consumer.close()
