"""What every client has: a thread that carries out its requests in order."""

from __future__ import annotations

import queue
import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future
from typing import Any, Callable, Tuple

import logs
from protocol import Json, UnsupportedError, error_of, write

POLL_SECONDS = 0.1
ROLES = ("producer", "consumer", "admin")

Partition = Tuple[str, int]

# The clients that have not been asked to close, by name.
clients: dict[str, Client] = {}


def partition_of(place: Json) -> Partition:
    return place["topic"], place["partition"]


def positions_of(positions: list[Json]) -> dict[Partition, int]:
    return {partition_of(position): position["offset"] for position in positions}


def place_of(partition: Partition, **fields: Any) -> Json:
    return {"topic": partition[0], "partition": partition[1], **fields}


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

    def last_reply(self) -> Json:
        """The body of the reply to `close`."""
        return {}

    def next_request(self) -> Json:
        """Does the client's own work until there is a request."""
        return self.inbox.get()

    def start(self, first: Json) -> None:
        logs.open_clients.add(self.name)
        threading.Thread(target=self._serve, args=(first,), name=self.name, daemon=True).start()

    def on_own_thread(self, work: Callable[[], Any]) -> Any:
        """Does `work` between this client's requests and polls, for another client's thread, which waits."""
        result: Future[Any] = Future()

        def errand() -> None:
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

        self.inbox.put({"op": "errand", "errand": errand})
        return result.result()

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
            if "errand" in request:
                request["errand"]()
            else:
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
        if request["op"] in ROLES:
            if "api" in request:
                raise UnsupportedError(f"this library has no api `{request['api']}`")
            self.open(request)
            self.opened = True
            return {"ignored": self.ignored}
        if request["op"] != "close":
            return self.handle(request)
        if not self.opened:
            return {}
        self.close()
        return self.last_reply()
