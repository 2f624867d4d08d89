"""A consumer's polling loop and verbs, in terms of a few library calls."""

from __future__ import annotations

import contextlib
import queue
import time
from abc import abstractmethod
from typing import Any, Callable, Iterable, NamedTuple, Optional

from client import Client, Partition, partition_of, place_of, positions_of
from protocol import Json, UnsupportedError, digest

RECORDS_A_LINE = 5000
RECORDS_A_PACED_POLL = 10
# The sleep after a poll with a timeout of 0 that gave nothing.
IDLE_SECONDS = 0.01
STYLES = ("iterator", "batch", "zero-timeout")
# The features that all three libraries have, in either role.
COMMON_FEATURES = (
    *("produce", "consume", "headers", "timestamps", "assignment", "seek", "stall", "pause"),
    *("enqueue", "flush", "threads", "pace", "manual-assignment", "pattern", "pattern-discovery", "start-offset"),
    *("assigned-commits", "commit-position", "seek-by-time", "report-offsets", *STYLES),
    *("send-many", "keyed-only", "collect-garbage"),
)

# Takes the outcome of an asynchronous commit: its error, or None.
CommitCallback = Callable[[Optional[BaseException]], None]


class Incoming(NamedTuple):
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes | None
    timestamp: int | None
    headers: Iterable[tuple[str, bytes | None]] | None


class BaseConsumer(Client):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.commit_each_poll = False
        self.keyed_only = False
        self.style: str | None = None
        self.pace_seconds = 0.0
        self.owned: frozenset[Partition] = frozenset()
        self._start_at: dict[Partition, int] = {}
        self._gave_up = False
        self._pausing = False
        self._stalled_until = 0.0

    @abstractmethod
    def create(self, request: Json) -> None: ...

    @abstractmethod
    def subscribe(self, topics: list[str], pattern: str | None) -> None: ...

    @abstractmethod
    def assign(self, starts: dict[Partition, int | None]) -> None:
        """Reads these partitions without a group, each from its offset, or with None from its start."""

    @abstractmethod
    def poll(self) -> bool:
        """Polls once, reports the records, and commits them if that was asked for. Tells whether there were any."""

    @abstractmethod
    def commit(self, offsets: dict[Partition, int]) -> None: ...

    @abstractmethod
    def commit_position(self) -> None: ...

    def commit_async(self, callback: CommitCallback) -> None:  # noqa: ARG002
        raise UnsupportedError("this library has no asynchronous commit")

    @abstractmethod
    def seek(self, partition: Partition, offset: int) -> None: ...

    @abstractmethod
    def seek_by_time(self, partition: Partition, timestamp: int) -> None: ...

    @abstractmethod
    def offsets(self, partition: Partition) -> Json:
        """What the library says of `position`, `committed`, `start` and `end`."""

    @abstractmethod
    def pause(self) -> None:
        """Pauses all that the member owns now."""

    @abstractmethod
    def resume(self) -> None: ...

    def open(self, request: Json) -> None:
        self.style = request.get("style")
        if self.style not in (None, *STYLES):
            raise UnsupportedError(f"this library has no style `{self.style}`")
        self.commit_each_poll = request.get("commit_each_poll", False)
        self.keyed_only = request.get("keyed_only", False)
        self.pace_seconds = request.get("pace_ms", 0) / 1000
        self._start_at = positions_of(request.get("start_at", []))
        self.create(request)
        if "assign" in request:
            self.owned = frozenset(map(partition_of, request["assign"]))
            self.assign({partition: self.take_start(partition) for partition in sorted(self.owned)})
        elif "pattern" in request:
            self.subscribe([], request["pattern"])
        else:
            self.subscribe(request["topics"], None)

    def handle(self, request: Json) -> Json:
        op = request["op"]
        if op == "report-offsets":
            return {"offsets": [place_of(at, **self.offsets(at)) for at in map(partition_of, request["partitions"])]}
        if op == "commit":
            self.commit(positions_of(request["offsets"]))
        elif op == "commit-position":
            self.commit_position()
        elif op == "commit-async":
            self._commit_and_poll_on()
        elif op == "seek":
            self.seek(partition_of(request), request["offset"])
        elif op == "seek-by-time":
            self.seek_by_time(partition_of(request), request["timestamp"])
        elif op == "stall":
            self._stalled_until = time.monotonic() + request["ms"] / 1000
            self._keep_paused(wanted=request.get("pause", False))
        # `settle` has nothing to wait for: requests are taken between polls, when every record has been reported.
        elif op != "settle":
            raise UnsupportedError(f"a consumer has no `{op}`")
        return {}

    def next_request(self) -> Json:
        while not self._gave_up:
            stall = max(self._stalled_until - time.monotonic(), 0)
            with contextlib.suppress(queue.Empty):
                return self.inbox.get(timeout=0 if self._pausing else stall)
            with contextlib.suppress(Exception):
                self._poll_or_give_up()
        return self.inbox.get()

    def deliver(self, records: list[Incoming]) -> None:
        """Reports the records, and works on each for as long as the pace says."""
        if not self.pace_seconds:
            self.emit_records(records)
            return
        for record in records:
            self.emit_records([record])
            time.sleep(self.pace_seconds)

    def emit_records(self, records: list[Incoming]) -> None:
        for start in range(0, len(records), RECORDS_A_LINE):
            self.emit("records", records=[_describe(record) for record in records[start : start + RECORDS_A_LINE]])

    def take_start(self, partition: Partition) -> int | None:
        """The offset that `start_at` names, the first time that the partition is assigned."""
        return self._start_at.pop(partition, None)

    def assigned(self, partitions: Iterable[Any]) -> None:
        self._own(self.owned | {(each.topic, each.partition) for each in partitions})

    def revoked(self, partitions: Iterable[Any]) -> None:
        kept = self.owned - {(each.topic, each.partition) for each in partitions}
        if kept != self.owned:
            self._own(kept)

    def _own(self, owned: frozenset[Partition]) -> None:
        self.owned = owned
        self.emit("assignment", partitions=[place_of(partition) for partition in sorted(owned)])

    def _poll_or_give_up(self) -> None:
        try:
            self._keep_paused(wanted=self._pausing and time.monotonic() < self._stalled_until)
            if not self.poll() and self.style == "zero-timeout":
                time.sleep(IDLE_SECONDS)
        except Exception as error:
            self._gave_up = True
            self.report(error, fatal=True)
            raise

    def _commit_and_poll_on(self) -> None:
        outcomes: list[BaseException | None] = []
        self.commit_async(outcomes.append)
        while not outcomes:
            self._poll_or_give_up()
        if outcomes[0] is not None:
            raise outcomes[0]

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
