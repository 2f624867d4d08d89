"""What the three libraries share: a thread for each client, and the verbs in terms of a few library calls."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from abc import ABC, abstractmethod
from typing import Any, Callable, Iterable, Iterator, NamedTuple, Tuple

import logs
from protocol import Json, UnsupportedError, digest, error_of, make_bytes, write

POLL_SECONDS = 0.1
RECORDS_A_LINE = 5000
# Once refusals have blocked for this long, the records that are left share the last one.
PATIENCE_SECONDS = 10

Partition = Tuple[str, int]
# Waits for what became of a record, and gives its partition and offset (-1 where unknown), or raises.
Outcome = Callable[[], Tuple[int, int]]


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


class Incoming(NamedTuple):
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    timestamp: int | None
    headers: Iterable[tuple[str, bytes | None]] | None


class Client(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.inbox: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self.opened = False
        # The options that have no effect on this client, each with the reason.
        self.ignored: dict[str, str] = {}

    @abstractmethod
    def open(self, request: Json) -> None: ...

    @abstractmethod
    def handle(self, request: Json) -> Json:
        """Carries out a verb of this role, and gives the body of the reply."""

    @abstractmethod
    def close(self) -> None: ...

    def next_request(self) -> Json:
        """Does the client's own work until there is a request."""
        return self.inbox.get()

    def start(self, first: Json) -> None:
        logs.open_clients.add(self.name)
        threading.Thread(target=self._serve, args=(first,), name=self.name, daemon=True).start()

    def emit(self, event: str, **fields: Any) -> None:
        with logs.gate:
            if self.name in logs.open_clients:
                write({"event": event, "client": self.name, **fields})

    def describe_error(self, error: BaseException) -> Json:
        return error_of(error)

    def report(self, error: BaseException, *, fatal: bool = False) -> None:
        self.emit("error", fatal=fatal, error=self.describe_error(error))

    def _serve(self, request: Json) -> None:
        logs.current_client.set(self.name)
        while request["op"] != "close":
            write(self._reply(request))
            request = self.next_request() if self.opened else self.inbox.get()
        reply = self._reply(request)
        with logs.gate:
            logs.open_clients.discard(self.name)
        write(reply)

    def _reply(self, request: Json) -> Json:
        try:
            return {"id": request["id"], "ok": self._carry_out(request)}
        except Exception as error:
            return {"id": request["id"], "error": self.describe_error(error)}

    def _carry_out(self, request: Json) -> Json:
        if request["op"] in ("producer", "consumer"):
            if "api" in request:
                raise UnsupportedError(f"this library has no api `{request['api']}`")
            self.open(request)
            self.opened = True
            return {"ignored": self.ignored}
        if request["op"] != "close":
            return self.handle(request)
        if self.opened:
            self.close()
        return {}


class Sending:
    """One `send`: its records, and what became of those that were handed to the library."""

    def __init__(self, request: Json) -> None:
        self.request = request
        self.outcomes: list[Outcome | Exception] = []
        self._blocked = 0.0

    def __iter__(self) -> Iterator[Outgoing]:
        for recipe in self.request["records"]:
            if self._blocked >= PATIENCE_SECONDS:
                self.outcomes.append(self.outcomes[-1])
                continue
            headers = [(name, make_bytes(value)) for name, value in recipe.get("headers", [])]
            key, value = make_bytes(recipe.get("key")), make_bytes(recipe.get("value"))
            yield Outgoing(self.request["topic"], key, value, recipe.get("partition"), recipe.get("timestamp"), headers)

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
    transactional = False

    @abstractmethod
    def send(self, sending: Sending) -> None: ...

    @abstractmethod
    def begin(self) -> None:
        """Initialises transactions too, unless `transactional`."""

    @abstractmethod
    def end(self, *, commit: bool) -> None: ...

    def handle(self, request: Json) -> Json:
        if request["op"] == "send":
            sending = Sending(request)
            self.send(sending)
            return {"results": [self._result(outcome) for outcome in sending.outcomes]}
        if request["op"] == "begin":
            self.begin()
            self.transactional = True
        elif request["op"] == "end":
            self.end(commit=request["commit"])
        else:
            raise UnsupportedError(f"a producer has no `{request['op']}`")
        return {}

    def _result(self, outcome: Outcome | Exception) -> Json:
        if isinstance(outcome, Exception):
            return {"error": self.describe_error(outcome)}
        try:
            partition, offset = outcome()
        except Exception as error:
            return {"error": self.describe_error(error)}
        return {name: told for name, told in (("partition", partition), ("offset", offset)) if told >= 0}


class BaseConsumer(Client):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.commit_each_poll = False
        self.owned: frozenset[Partition] = frozenset()
        self._gave_up = False
        self._pausing = False
        self._stalled_until = 0.0

    @abstractmethod
    def subscribe(self, request: Json) -> None: ...

    @abstractmethod
    def poll(self) -> None:
        """Polls once, reports the records, and commits them if that was asked for."""

    @abstractmethod
    def commit(self, offsets: dict[Partition, int]) -> None: ...

    @abstractmethod
    def seek(self, partition: Partition, offset: int) -> None: ...

    @abstractmethod
    def pause(self) -> None:
        """Pauses all that the member owns now."""

    @abstractmethod
    def resume(self) -> None: ...

    def open(self, request: Json) -> None:
        self.commit_each_poll = request.get("commit_each_poll", False)
        self.subscribe(request)

    def handle(self, request: Json) -> Json:
        if request["op"] == "commit":
            self.commit({(at["topic"], at["partition"]): at["offset"] for at in request["offsets"]})
        elif request["op"] == "seek":
            self.seek((request["topic"], request["partition"]), request["offset"])
        elif request["op"] == "stall":
            self._stalled_until = time.monotonic() + request["ms"] / 1000
            self._keep_paused(wanted=request.get("pause", False))
        else:
            raise UnsupportedError(f"a consumer has no `{request['op']}`")
        return {}

    def next_request(self) -> Json:
        while not self._gave_up:
            stall = max(self._stalled_until - time.monotonic(), 0)
            with contextlib.suppress(queue.Empty):
                return self.inbox.get(timeout=0 if self._pausing else stall)
            try:
                self._keep_paused(wanted=self._pausing and stall > 0)
                self.poll()
            except Exception as error:
                self._gave_up = True
                self.report(error, fatal=True)
        return self.inbox.get()

    def deliver(self, records: list[Incoming]) -> None:
        for start in range(0, len(records), RECORDS_A_LINE):
            self.emit("records", records=[_describe(record) for record in records[start : start + RECORDS_A_LINE]])

    def assigned(self, partitions: Iterable[Any]) -> None:
        self._own(self.owned | {(each.topic, each.partition) for each in partitions})

    def revoked(self, partitions: Iterable[Any]) -> None:
        kept = self.owned - {(each.topic, each.partition) for each in partitions}
        if kept != self.owned:
            self._own(kept)

    def _own(self, owned: frozenset[Partition]) -> None:
        self.owned = owned
        self.emit("assignment", partitions=[{"topic": topic, "partition": number} for topic, number in sorted(owned)])

    def _keep_paused(self, *, wanted: bool) -> None:
        if wanted:
            self.pause()
        elif self._pausing:
            self.resume()
        self._pausing = wanted


def _describe(record: Incoming) -> Json:
    return {
        **record._asdict(),
        "key": digest(record.key),
        "value": digest(record.value),
        "headers": [(name, digest(value)) for name, value in record.headers or ()],
    }
