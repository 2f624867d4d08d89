"""aiokafka."""

from __future__ import annotations

import asyncio
import functools
import inspect
from typing import Any, Callable, Iterable

import aiokafka
from aiokafka.abc import AbstractTokenProvider
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.helpers import create_ssl_context

from admin_common import CommonAdmin
from client import POLL_SECONDS, Client, Partition, positions_of
from consuming import BaseConsumer, Incoming
from event_loop import Loop
from options import Dialect, Rebalances, incoming, most_records
from producing import BaseProducer, Delivery, Outcome, Sending, Written
from protocol import Json

PRODUCER = inspect.signature(aiokafka.AIOKafkaProducer).parameters
DIALECT = Dialect(
    # Before 0.9 it takes its codecs and assignors from kafka-python.
    ("aiokafka", "kafka"),
    {
        "producer": PRODUCER,
        "consumer": inspect.signature(aiokafka.AIOKafkaConsumer).parameters,
        "admin": inspect.signature(AIOKafkaAdminClient).parameters,
    },
    # The releases that use this option default it to "auto".
    idle=["api_version"] if "api_version" in PRODUCER and PRODUCER["api_version"].default is None else [],
)


def describe() -> Json:
    features = [*DIALECT.features(), "transactional-offsets", *Admin.features()]
    return {"version": aiokafka.__version__, "features": features}


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, token: str) -> None:
        self._token = token

    async def token(self) -> str:
        return self._token


def _options(request: Json, ignored: dict[str, str]) -> Json:
    options = DIALECT.options(request, ignored)
    security = request.get("security", {})
    if "tls" in security:
        tls = security["tls"]
        options["ssl_context"] = create_ssl_context(
            cafile=tls["ca"], certfile=tls.get("cert"), keyfile=tls.get("key"), password=tls.get("key_password")
        )
    if "token" in security.get("sasl", {}):
        options["sasl_oauth_token_provider"] = TokenProvider(security["sasl"]["token"])
    return options


class Admin(CommonAdmin):
    library = AIOKafkaAdminClient
    packages = DIALECT.packages

    def open(self, request: Json) -> None:
        self.loop = Loop(AIOKafkaAdminClient, _options(request, self.ignored))

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        return self.loop.run(getattr(self.loop.client, method)(*arguments, **keywords))

    def describe_group(self, request: Json) -> Json:
        (response,) = self.call("describe_consumer_groups", [request["group"]])
        (group,) = response.to_object()["groups"]
        self.check(group["error_code"])
        return {"state": group["state"], "members": [{"client_id": each["client_id"]} for each in group["members"]]}

    def delete_records(self, request: Json) -> None:
        before = self.find("RecordsToDelete")
        starts = positions_of(request["offsets"])
        self.call("delete_records", {aiokafka.TopicPartition(*at): before(start) for at, start in starts.items()})

    def close(self) -> None:
        self.loop.close()


def _written(future: asyncio.Future[Any]) -> Written:
    written = future.result()
    # With acks=0 the library tells nothing.
    return (-1, -1) if written is None else (written.partition, written.offset)


def _with_callback(future: asyncio.Future[Any]) -> Delivery:
    delivery = Delivery()
    future.add_done_callback(lambda _: delivery.reports.append(future.exception() or _written(future)))
    return delivery


def _to_commit(offsets: dict[Partition, int]) -> dict[Any, int]:
    return {aiokafka.TopicPartition(*at): offset for at, offset in offsets.items()}


class Producer(BaseProducer):
    def open(self, request: Json) -> None:
        self.loop = Loop(aiokafka.AIOKafkaProducer, _options(request, self.ignored))
        self.producer = self.loop.client

    def send(self, sending: Sending) -> None:
        self.loop.run(self._send(sending))

    def send_together(self, shares: list[Sending]) -> None:
        async def in_tasks() -> None:
            await asyncio.gather(*map(self._send, shares))

        self.loop.run(in_tasks())

    def enqueue(self, sending: Sending) -> None:
        self.loop.run(self._hand_over(sending, _with_callback))

    def send_many(self, topic: str, key: bytes | None, value: bytes | None, count: int) -> None:
        async def work() -> None:
            for future in [await self.producer.send(topic, value, key) for _ in range(count)]:
                await future

        self.loop.run(work())

    def flush(self) -> None:
        self.loop.run(self.producer.flush())

    async def _send(self, sending: Sending) -> None:
        futures = await self._hand_over(sending, lambda future: functools.partial(_written, future))
        await asyncio.gather(*futures, return_exceptions=True)

    async def _hand_over(self, sending: Sending, outcome_of: Callable[[Any], Outcome]) -> list[Any]:
        futures = []
        for record in sending:
            with sending.attempt():
                optional = record.keywords(timestamp="timestamp_ms")
                futures.append(await self.producer.send(record.topic, record.value, record.key, **optional))
                sending.outcomes.append(outcome_of(futures[-1]))
        return futures

    def begin(self) -> None:
        # start() has initialised transactions.
        self.loop.run(self.producer.begin_transaction())

    def send_offsets(self, offsets: dict[Partition, int], group: str, _: Client | None) -> None:
        self.loop.run(self.producer.send_offsets_to_transaction(_to_commit(offsets), group))

    def end(self, *, commit: bool) -> None:
        self.loop.run(self.producer.commit_transaction() if commit else self.producer.abort_transaction())

    def close(self) -> None:
        self.loop.close()


class Listener(Rebalances, aiokafka.ConsumerRebalanceListener):  # type: ignore[misc]
    member: Consumer

    async def on_partitions_revoked(self, revoked: Iterable[Any]) -> None:  # type: ignore[override]
        # The library rebalances in the background, so a listener has to wait for the records that are in hand.
        async with self.member.working:
            self.member.revoked(revoked)


class Consumer(BaseConsumer):
    def create(self, request: Json) -> None:
        self.grouped = "assign" not in request
        self.most_records = most_records(self, request)
        # Subscribed only once started, or start() would wait for the join.
        self.loop = Loop(aiokafka.AIOKafkaConsumer, _options(request, self.ignored))
        self.consumer = self.loop.client
        self.working = self.loop.call(asyncio.Lock)

    def subscribe(self, topics: list[str], pattern: str | None) -> None:
        self.loop.call(lambda: self.consumer.subscribe(topics, pattern, listener=Listener(self, self.consumer.seek)))

    def assign(self, starts: dict[Partition, int | None]) -> None:
        self.loop.run(self._assign({aiokafka.TopicPartition(*at): start for at, start in starts.items()}))

    async def _assign(self, starts: dict[Any, int | None]) -> None:
        self.consumer.assign(list(starts))
        for at, start in starts.items():
            if start is not None:
                self.consumer.seek(at, start)
        from_start = [at for at, start in starts.items() if start is None]
        if from_start:
            await self.consumer.seek_to_beginning(*from_start)

    def poll(self) -> bool:
        return self.loop.run(self._poll())

    async def _poll(self) -> bool:
        records = await (self._take_one() if self.style == "iterator" else self._take_many())
        # Reported from the loop, so that no revocation gets in before its partition's last records.
        async with self.working:
            if self.pace_seconds:
                for record in records:
                    self.emit_records([record])
                    await asyncio.sleep(self.pace_seconds)
            else:
                self.emit_records(records)
        if records and self.commit_each_poll:
            try:
                await self.consumer.commit()
            except Exception as error:
                self.report(error)
        return bool(records)

    async def _take_many(self) -> list[Incoming]:
        timeout_ms = 0 if self.style == "zero-timeout" else int(1000 * POLL_SECONDS)
        polled = await self.consumer.getmany(timeout_ms=timeout_ms, max_records=self.most_records)
        return incoming(self, polled.values())

    async def _take_one(self) -> list[Incoming]:
        """The iterator has no timeout, so its wait is cancelled. `wait_for` can lose a record before Python 3.12."""
        task = asyncio.current_task()
        assert task is not None
        timer = asyncio.get_running_loop().call_later(POLL_SECONDS, task.cancel)
        try:
            return incoming(self, [[await self.consumer.__anext__()]])
        except asyncio.CancelledError:
            return []
        finally:
            timer.cancel()

    def commit(self, offsets: dict[Partition, int]) -> None:
        self.loop.run(self.consumer.commit(_to_commit(offsets)))

    def commit_position(self) -> None:
        self.loop.run(self.consumer.commit())

    def seek_by_time(self, partition: Partition, timestamp: int) -> None:
        at = aiokafka.TopicPartition(*partition)
        found = self.loop.run(self.consumer.offsets_for_times({at: timestamp}))[at]
        if found is None:
            self.loop.run(self.consumer.seek_to_end(at))
        else:
            self.seek(partition, found.offset)

    def offsets(self, partition: Partition) -> Json:
        at, run = aiokafka.TopicPartition(*partition), self.loop.run
        told = {"start": run(self.consumer.beginning_offsets([at]))[at]}
        told["end"] = run(self.consumer.end_offsets([at]))[at]
        if partition in self.owned:
            told["position"] = run(self.consumer.position(at))
        if self.grouped:
            committed = run(self.consumer.committed(at))
            told["committed"] = -1 if committed is None else committed
        return told

    def seek(self, partition: Partition, offset: int) -> None:
        self.loop.call(lambda: self.consumer.seek(aiokafka.TopicPartition(*partition), offset))

    def pause(self) -> None:
        self.loop.call(lambda: self.consumer.pause(*self.consumer.assignment()))

    def resume(self) -> None:
        self.loop.call(lambda: self.consumer.resume(*self.consumer.assignment()))

    def close(self) -> None:
        self.loop.close()
