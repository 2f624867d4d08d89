"""A Maven repository on the loopback, behind one line of a given speed."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SETTINGS = "<settings><mirrors><mirror><id>slow</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors></settings>"


@contextlib.contextmanager
def serving(repository: Path, home: Path, megabits: float) -> Iterator[None]:
    """Meanwhile, each Maven that this process starts downloads from it."""
    line = threading.Lock()

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source: Any, outputfile: Any) -> None:
            while chunk := source.read(1 << 17):
                with line:
                    time.sleep(len(chunk) * 8 / (megabits * 1e6))
                outputfile.write(chunk)

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(repository))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (home / ".m2").mkdir()
        (home / ".m2/settings.xml").write_text(SETTINGS.format(f"http://127.0.0.1:{server.server_port}"))
        os.environ["MAVEN_OPTS"] = f"-Duser.home={home}"
        yield
        server.shutdown()
