"""An aiokafka client's own event loop, which runs on between requests as in an application."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from typing import Any, Callable, Coroutine, TypeVar

from protocol import Json

T = TypeVar("T")


class Loop:
    """Runs a started client, for the thread that takes its requests."""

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
                # The admin client has close() where the others have stop().
                self.run(self.client.stop() if hasattr(self.client, "stop") else self.client.close())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
