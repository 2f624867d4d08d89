"""Turns the libraries' warnings and errors into events."""

from __future__ import annotations

import contextvars
import logging
import threading
import time
import warnings

from protocol import write

LINES_A_SECOND = 20

# Whose work the current thread or task is doing.
current_client: contextvars.ContextVar[str | None] = contextvars.ContextVar("current_client", default=None)
# The clients that are open, and so may be named in an event.
open_clients: set[str] = set()
# Held while a client's event is written, so that none follows its `close`.
gate = threading.Lock()


class Events(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.second = 0
        self.used: dict[str | None, int] = {}

    def emit(self, record: logging.LogRecord) -> None:
        client = current_client.get() or _client_of_thread(record.threadName or "")
        if not self.allowed(client):
            return
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        try:
            message = record.getMessage() + cause
        except (TypeError, ValueError):
            # A handler must not raise into the library, however it wrote its line.
            self.handleError(record)
            return
        event = {"event": "log", "level": "error" if record.levelno >= logging.ERROR else "warn", "message": message}
        with gate:
            if client is None:
                write(event)
            elif client in open_clients:
                write({**event, "client": client})

    def allowed(self, client: str | None) -> bool:
        """Caps the lines of each second, as a client in a retry loop logs thousands."""
        second = int(time.monotonic())
        if second != self.second:
            self.second, self.used = second, {}
        self.used[client] = self.used.get(client, 0) + 1
        return self.used[client] <= LINES_A_SECOND


def _client_of_thread(thread: str) -> str | None:
    """kafka-python names its threads after the client id."""
    named = (client for client in open_clients.copy() if thread in (f"{client}-network-thread", f"kafka-io-{client}"))
    return next(named, None)


def capture() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[Events()])
    # An option that has become a no-op says so only in a deprecation warning.
    warnings.filterwarnings("always", category=DeprecationWarning, module="with_")
    logging.captureWarnings(True)
