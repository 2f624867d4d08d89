"""A producer's verbs, in terms of a few library calls."""

from __future__ import annotations

import contextlib
import threading
import time
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterator, NamedTuple, Tuple

import logs
from client import Client, Partition, clients, positions_of
from protocol import Json, UnsupportedError, make_bytes

# Once refusals have blocked for this long, the records that are left share the last one.
PATIENCE_SECONDS = 10
# How long callbacks that are due may take to run, after a flush or close has returned.
GRACE_SECONDS = 0.1

# A record's partition and offset, each -1 where the library does not tell it.
Written = Tuple[int, int]
# Waits for what became of a record, and gives its place or raises.
Outcome = Callable[[], Written]


class Outgoing(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    partition: int | None
    timestamp: int | None
    headers: list[tuple[str, bytes | None]]

    def keywords(self, *, timestamp: str) -> Json:
        """The optional arguments that are given. A library may tell an empty list of headers from none."""
        optional = {"partition": self.partition, timestamp: self.timestamp, "headers": self.headers or None}
        return {name: value for name, value in optional.items() if value is not None}


class Delivery:
    """What a record's delivery callback was told, each time that it ran. Called, it is the first outcome."""

    def __init__(self) -> None:
        self.reports: list[Written | BaseException] = []

    def __call__(self) -> Written:
        if isinstance(self.reports[0], BaseException):
            raise self.reports[0]
        return self.reports[0]


class Sending:
    """Records to send in order, and what became of those that were handed to the library."""

    def __init__(self, topic: str, recipes: list[Json]) -> None:
        self.topic = topic
        self.recipes = recipes
        self.outcomes: list[Outcome | Exception] = []
        self._blocked = 0.0

    def __iter__(self) -> Iterator[Outgoing]:
        for recipe in self.recipes:
            if self._blocked >= PATIENCE_SECONDS:
                self.outcomes.append(self.outcomes[-1])
                continue
            headers = [(name, make_bytes(value)) for name, value in recipe.get("headers", [])]
            key, value = make_bytes(recipe.get("key")), make_bytes(recipe.get("value"))
            yield Outgoing(self.topic, key, value, recipe.get("partition"), recipe.get("timestamp"), headers)

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """An error that is raised inside is the outcome of this record."""
        began = time.monotonic()
        try:
            yield
        except Exception as error:
            self.outcomes.append(error)
            self._blocked += time.monotonic() - began


class BaseProducer(Client):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.transactional = False
        self._enqueued: list[Outcome | Exception] = []

    @abstractmethod
    def send(self, sending: Sending) -> None: ...

    @abstractmethod
    def enqueue(self, sending: Sending) -> None:
        """Like `send`, but each outcome is a `Delivery`, and nothing waits for it."""

    @abstractmethod
    def send_many(self, topic: str, key: bytes | None, value: bytes | None, count: int) -> None:
        """Sends the record this often and waits, with nothing but the library's calls in the loop. Raises a failure."""

    @abstractmethod
    def flush(self) -> None: ...

    @abstractmethod
    def begin(self) -> None:
        """Initialises transactions too, unless `transactional`."""

    @abstractmethod
    def send_offsets(self, offsets: dict[Partition, int], group: str, consumer: Client | None) -> None: ...

    @abstractmethod
    def end(self, *, commit: bool) -> None: ...

    def send_together(self, shares: list[Sending]) -> None:
        """Sends each share from a thread of its own, which then waits for its records."""
        start = threading.Barrier(len(shares))

        def work(share: Sending) -> None:
            logs.current_client.set(self.name)
            start.wait()
            self.send(share)
            for outcome in share.outcomes:
                self._result(outcome)

        with ThreadPoolExecutor(len(shares)) as threads:
            list(threads.map(work, shares))

    def handle(self, request: Json) -> Json:
        op = request["op"]
        if op == "send":
            return {"results": [self._result(outcome) for outcome in self._send_all(request)]}
        if op == "flush":
            self.flush()
            return self._enqueued_results()
        if op == "enqueue":
            sending = Sending(request["topic"], request["records"])
            self.enqueue(sending)
            self._enqueued += sending.outcomes
        elif op == "send-many":
            self.send_many(request["topic"], make_bytes(request["key"]), make_bytes(request["value"]), request["count"])
        elif op == "begin":
            self.begin()
            self.transactional = True
        elif op == "send-offsets":
            self.send_offsets(positions_of(request["offsets"]), request["group"], clients.get(request["consumer"]))
        elif op == "end":
            self.end(commit=request["commit"])
        else:
            raise UnsupportedError(f"a producer has no `{op}`")
        return {}

    def last_reply(self) -> Json:
        return self._enqueued_results()

    def _send_all(self, request: Json) -> list[Outcome | Exception]:
        recipes, threads = request["records"], request.get("threads", 1)
        shares = [Sending(request["topic"], recipes[first::threads]) for first in range(threads)]
        if threads == 1:
            self.send(shares[0])
        else:
            self.send_together(shares)
        return [shares[index % threads].outcomes[index // threads] for index in range(len(recipes))]

    def _enqueued_results(self) -> Json:
        enqueued, self._enqueued = self._enqueued, []
        if enqueued:
            time.sleep(GRACE_SECONDS)
        return {"results": [self._reported(outcome) for outcome in enqueued]}

    def _reported(self, outcome: Outcome | Exception) -> Json:
        reports = len(outcome.reports) if isinstance(outcome, Delivery) else 1
        result = self._result(outcome) if reports else {}
        return result if reports == 1 else {**result, "reports": reports}

    def _result(self, outcome: Outcome | Exception) -> Json:
        if isinstance(outcome, Exception):
            return {"error": self.describe_error(outcome)}
        try:
            partition, offset = outcome()
        except Exception as error:
            return {"error": self.describe_error(error)}
        return {name: told for name, told in (("partition", partition), ("offset", offset)) if told >= 0}
