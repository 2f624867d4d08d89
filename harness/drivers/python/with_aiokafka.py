"""aiokafka. Each client has an event loop of its own, which runs on between requests as in an application."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import inspect
import threading
from typing import Any, Callable, Coroutine, TypeVar

import aiokafka
from aiokafka.abc import AbstractTokenProvider
from aiokafka.helpers import create_ssl_context

from client import POLL_SECONDS, BaseConsumer, BaseProducer, Partition, Sending
from options import Dialect, Rebalances, incoming
from protocol import Json

T = TypeVar("T")

PRODUCER = inspect.signature(aiokafka.AIOKafkaProducer).parameters
DIALECT = Dialect(
    # Before 0.9 it takes its codecs and assignors from kafka-python.
    ("aiokafka", "kafka"),
    PRODUCER,
    inspect.signature(aiokafka.AIOKafkaConsumer).parameters,
    # The releases that use this option default it to "auto".
    idle=["api_version"] if "api_version" in PRODUCER and PRODUCER["api_version"].default is None else [],
)


def describe() -> Json:
    return {"version": aiokafka.__version__, "features": DIALECT.features()}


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


class Loop:
    """Runs a started producer or consumer, for the thread that takes its requests."""

    def __init__(self, role: Any, options: Json) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.client: Any = None
        try:
            self.client = self.call(lambda: role(**options))
            self.run(self.client.start())
        except Exception:
            # The error of the start is the one to report.
            with contextlib.suppress(Exception):
                self.close()
            raise

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def call(self, function: Callable[[], T]) -> T:
        async def work() -> T:
            return function()

        return self.run(work())

    def close(self) -> None:
        try:
            if self.client is not None:
                self.run(self.client.stop())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()


def _written(delivery: asyncio.Future[Any]) -> tuple[int, int]:
    written = delivery.result()
    # With acks=0 the library tells nothing.
    return (-1, -1) if written is None else (written.partition, written.offset)


class Producer(BaseProducer):
    def open(self, request: Json) -> None:
        self.loop = Loop(aiokafka.AIOKafkaProducer, _options(request, self.ignored))
        self.producer = self.loop.client

    def send(self, sending: Sending) -> None:
        self.loop.run(self._send(sending))

    async def _send(self, sending: Sending) -> None:
        deliveries = []
        for record in sending:
            with sending.attempt():
                optional = record.keywords(timestamp="timestamp_ms")
                delivery = await self.producer.send(record.topic, record.value, record.key, **optional)
                deliveries.append(delivery)
                sending.outcomes.append(functools.partial(_written, delivery))
        await asyncio.gather(*deliveries, return_exceptions=True)

    def begin(self) -> None:
        # start() has initialised transactions.
        self.loop.run(self.producer.begin_transaction())

    def end(self, *, commit: bool) -> None:
        self.loop.run(self.producer.commit_transaction() if commit else self.producer.abort_transaction())

    def close(self) -> None:
        self.loop.close()


class Listener(Rebalances, aiokafka.ConsumerRebalanceListener):  # type: ignore[misc]
    pass


class Consumer(BaseConsumer):
    def subscribe(self, request: Json) -> None:
        # Subscribed only once started, or start() would wait for the join.
        self.loop = Loop(aiokafka.AIOKafkaConsumer, _options(request, self.ignored))
        self.consumer = self.loop.client
        self.loop.call(lambda: self.consumer.subscribe(request["topics"], listener=Listener(self)))

    def poll(self) -> None:
        self.loop.run(self._poll())

    async def _poll(self) -> None:
        # Reported from the loop, so that no revocation gets in before its partition's last records.
        records = incoming(await self.consumer.getmany(timeout_ms=int(1000 * POLL_SECONDS)))
        self.deliver(records)
        if records and self.commit_each_poll:
            try:
                await self.consumer.commit()
            except Exception as error:
                self.report(error)

    def commit(self, offsets: dict[Partition, int]) -> None:
        self.loop.run(self.consumer.commit({aiokafka.TopicPartition(*at): offset for at, offset in offsets.items()}))

    def seek(self, partition: Partition, offset: int) -> None:
        self.loop.call(lambda: self.consumer.seek(aiokafka.TopicPartition(*partition), offset))

    def pause(self) -> None:
        self.loop.call(lambda: self.consumer.pause(*self.consumer.assignment()))

    def resume(self) -> None:
        self.loop.call(lambda: self.consumer.resume(*self.consumer.assignment()))

    def close(self) -> None:
        self.loop.close()
