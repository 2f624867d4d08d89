"""confluent-kafka."""

from __future__ import annotations

import functools
from typing import Any, Iterator

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from admin_confluent_kafka import Admin
from client import POLL_SECONDS, Client, Partition
from confluent_common import checked, config_of, describe_error, poll_until_request, positions, probed_features
from consuming import COMMON_FEATURES, RECORDS_A_PACED_POLL, BaseConsumer, CommitCallback, Incoming
from producing import BaseProducer, Delivery, Outgoing, Sending, Written
from protocol import Json, UnsupportedError

RECORDS_A_POLL = 500
# The outcome of a commit when nothing was consumed since the last. librdkafka's manual says that it is no error.
NOTHING_TO_COMMIT = KafkaError._NO_OFFSET


def describe() -> Json:
    features = [*COMMON_FEATURES, "commit-async", *probed_features(), *Admin.features()]
    if hasattr(confluent_kafka.Consumer, "incremental_assign"):
        features.append("cooperative")
    if hasattr(confluent_kafka.Producer, "send_offsets_to_transaction"):
        features.append("transactional-offsets")
    underlying = {"librdkafka": confluent_kafka.libversion()[0]}
    return {"version": confluent_kafka.__version__, "underlying": underlying, "features": features}


class Producer(BaseProducer):
    describe_error = staticmethod(describe_error)

    def open(self, request: Json) -> None:
        self.producer = confluent_kafka.Producer(config_of(self, request))

    def next_request(self) -> Json:
        return poll_until_request(self, self.producer)

    def send(self, sending: Sending) -> None:
        for record in sending:
            with sending.attempt():
                sending.outcomes.append(functools.partial(self._wait_for, self._hand_over(record)))

    def enqueue(self, sending: Sending) -> None:
        for record in sending:
            with sending.attempt():
                sending.outcomes.append(self._hand_over(record))

    def send_many(self, topic: str, key: bytes | None, value: bytes | None, count: int) -> None:
        reports: list[Any] = []

        def on_delivery(error: Any, _: Any) -> None:
            reports.append(error)

        for _ in range(count):
            while True:
                try:
                    self.producer.produce(topic, value, key, on_delivery=on_delivery)
                    break
                except BufferError:
                    if len(self.producer) == 0:
                        raise
                    self.producer.poll(POLL_SECONDS)
        while len(reports) < count:
            self.producer.poll(POLL_SECONDS)
        for error in filter(None, reports):
            raise KafkaException(error)

    def flush(self) -> None:
        self.producer.flush()

    def _hand_over(self, record: Outgoing) -> Delivery:
        delivery = Delivery()
        options = record.keywords(timestamp="timestamp")

        def on_delivery(error: Any, message: Any) -> None:
            written = message.partition(), -1 if message.offset() is None else message.offset()
            delivery.reports.append(written if error is None else KafkaException(error))

        was_empty = False
        while True:
            try:
                self.producer.produce(record.topic, record.value, record.key, on_delivery=on_delivery, **options)
                return delivery
            except BufferError:
                # A record that does not fit an empty buffer never will. Another thread may have emptied the buffer
                # just after the refusal, so it takes two in a row.
                if was_empty and len(self.producer) == 0:
                    raise
                was_empty = len(self.producer) == 0
                self.producer.poll(0 if was_empty else POLL_SECONDS)

    def _wait_for(self, delivery: Delivery) -> Written:
        while not delivery.reports:
            self.producer.poll(POLL_SECONDS)
        return delivery()

    def begin(self) -> None:
        if not self.transactional:
            self.producer.init_transactions()
        self.producer.begin_transaction()

    def send_offsets(self, offsets: dict[Partition, int], _: str, consumer: Client | None) -> None:
        if not isinstance(consumer, Consumer) or not consumer.opened:
            raise UnsupportedError("this library sends offsets only with the group metadata of an open consumer")
        self.producer.send_offsets_to_transaction(positions(offsets), consumer.group_metadata())

    def end(self, *, commit: bool) -> None:
        if commit:
            self.producer.commit_transaction()
        else:
            self.producer.abort_transaction()

    def close(self) -> None:
        self.producer.flush()
        if hasattr(self.producer, "close"):
            self.producer.close()
        # Older releases have no close(): a producer ends with its last reference.
        del self.producer


class Consumer(BaseConsumer):
    describe_error = staticmethod(describe_error)

    def create(self, request: Json) -> None:
        self.batch: list[Incoming] = []
        self.paused: set[Partition] = set()
        self.commit_callback: CommitCallback | None = None
        # The library demands a group even of a consumer that joins none.
        config = {**config_of(self, request), "group.id": request.get("group", self.name), "on_commit": self._on_commit}
        cooperative = "cooperative" in config.get("partition.assignment.strategy", "")
        self.incremental = cooperative or config.get("group.protocol") == "consumer"
        self.consumer = confluent_kafka.Consumer(config)

    def subscribe(self, topics: list[str], pattern: str | None) -> None:
        # A name that begins with ^ is a pattern to the library.
        names = topics if pattern is None else ["^" + pattern.lstrip("^")]
        self.consumer.subscribe(names, on_assign=self._on_assign, on_revoke=self._on_revoke)

    def assign(self, starts: dict[Partition, int | None]) -> None:
        first = confluent_kafka.OFFSET_BEGINNING
        self.consumer.assign(positions({at: first if start is None else start for at, start in starts.items()}))

    def poll(self) -> bool:
        errors = []
        took = False
        try:
            for message in self._consume() if self.style == "batch" else self._poll_ready():
                if message.error() is None:
                    if not self.keyed_only or message.key() is not None:
                        self.batch.append(_incoming(message))
                    took = True
                elif message.error().code() != KafkaError._PARTITION_EOF:
                    errors.append(message.error())
        finally:
            self._finish_batch()
        for error in errors:
            if error.fatal() or error.code() == KafkaError._FATAL:
                raise KafkaException(error)
            self.report(KafkaException(error))
        return took

    def _consume(self) -> Any:
        return self.consumer.consume(RECORDS_A_PACED_POLL if self.pace_seconds else RECORDS_A_POLL, POLL_SECONDS)

    def _poll_ready(self) -> Iterator[Any]:
        """poll() gives one record at a time. Unless each is to be handled alone, a batch is all that is ready."""
        timeout = 0 if self.style == "zero-timeout" else POLL_SECONDS
        for _ in range(1 if self.style == "iterator" or self.pace_seconds else RECORDS_A_POLL):
            message = self.consumer.poll(timeout)
            if message is None:
                return
            yield message
            if message.error() is not None:
                return
            timeout = 0

    def commit(self, offsets: dict[Partition, int]) -> None:
        checked(self.consumer.commit(offsets=positions(offsets), asynchronous=False))

    def commit_position(self) -> None:
        try:
            checked(self.consumer.commit(asynchronous=False))
        except KafkaException as error:
            if error.args[0].code() != NOTHING_TO_COMMIT:
                raise

    def commit_async(self, callback: CommitCallback) -> None:
        self.commit_callback = callback
        self.consumer.commit(asynchronous=True)

    def group_metadata(self) -> Any:
        # Newer releases let one thread at a time into a consumer, and a polling loop can keep others out for good.
        return self.on_own_thread(self.consumer.consumer_group_metadata)

    def seek_by_time(self, partition: Partition, timestamp: int) -> None:
        (found,) = checked(self.consumer.offsets_for_times(positions({partition: timestamp})))
        self.consumer.seek(found)

    def offsets(self, partition: Partition) -> Json:
        at = TopicPartition(*partition)
        start, end = self.consumer.get_watermark_offsets(at)
        # The library's "none" is -1001.
        told = {"start": start, "end": end, "committed": max(checked(self.consumer.committed([at]))[0].offset, -1)}
        if partition in self.owned:
            told["position"] = max(checked(self.consumer.position([at]))[0].offset, -1)
        return told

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
        starts = [self.take_start((each.topic, each.partition)) for each in partitions]
        if any(start is not None for start in starts):
            for partition, start in zip(partitions, starts):
                partition.offset = partition.offset if start is None else start
            (self.consumer.incremental_assign if self.incremental else self.consumer.assign)(partitions)
        self.assigned(partitions)

    def _on_revoke(self, _: Any, partitions: list[Any]) -> None:
        self._finish_batch()
        self.revoked(partitions)

    def _on_commit(self, error: Any, partitions: list[Any]) -> None:
        """The library calls this after every commit. Only `commit_async` waits for it."""
        callback, self.commit_callback = self.commit_callback, None
        if callback is not None:
            errors = [each for each in (error, *(partition.error for partition in partitions)) if each is not None]
            callback(next((KafkaException(each) for each in errors if each.code() != NOTHING_TO_COMMIT), None))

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
