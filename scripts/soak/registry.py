"""A registry for Maven, pip and npm on the loopback, which can stop halfway through a file."""

from __future__ import annotations

import contextlib
import functools
import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

MAVEN_SETTINGS = """<settings><mirrors>
<mirror><id>soak</id><mirrorOf>central</mirrorOf><url>{url}/maven</url></mirror>
<mirror><id>soak-others</id><mirrorOf>*</mirrorOf><url>{url}/maven</url></mirror>
</mirrors></settings>
"""


class Registry:
    """Serves the folders `maven`, `pip` and `npm` of `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.down = False
        self.halfway = threading.Event()
        self._go_on = threading.Event()
        self._trap: tuple[str, int] | None = None
        self._lock = threading.Lock()
        server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, self))
        self.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for tarball in (root / "npm").glob("*.tgz"):
            name, version = tarball.stem.rsplit("-", 1)
            release = {"name": name, "version": version, "dist": {"tarball": f"{self.url}/npm/{tarball.name}"}}
            listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: release}}
            tarball.with_name(name).write_text(json.dumps(listing))

    def environment(self, home: Path) -> dict[str, str]:
        """Points the tools here, and keeps their own caches in `home`, which is emptied."""
        shutil.rmtree(home, ignore_errors=True)
        (home / ".m2").mkdir(parents=True)
        (home / ".m2/settings.xml").write_text(MAVEN_SETTINGS.format(url=self.url))
        return {
            "MAVEN_OPTS": f"-Duser.home={home}",
            "PIP_INDEX_URL": f"{self.url}/pip",
            "PIP_EXTRA_INDEX_URL": "",
            "PIP_FIND_LINKS": "",
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_RETRIES": "1",
            "NPM_CONFIG_REGISTRY": f"{self.url}/npm/",
            "NPM_CONFIG_CACHE": str(home / "npm"),
            "NPM_CONFIG_FETCH_RETRIES": "0",
            "NO_PROXY": "127.0.0.1",
        }

    def stop_halfway(self, suffix: str, nth: int = 1) -> None:
        """Sends half of the nth file whose name ends so, and holds the rest back until `go_on` or `fail`."""
        self.halfway.clear()
        self._go_on.clear()
        self._trap = (suffix, nth)

    def go_on(self) -> None:
        self.down, self._trap = False, None
        self._go_on.set()

    def fail(self) -> None:
        """Cuts the file that is held back, and answers 503 from now on."""
        self.down, self._trap = True, None
        self._go_on.set()

    def hold_back(self, path: str) -> None:
        with self._lock:
            if self._trap is None or not path.endswith(self._trap[0]):
                return
            self._trap = (self._trap[0], self._trap[1] - 1)
            if self._trap[1] != 0:
                return
        self.halfway.set()
        self._go_on.wait()


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, registry: Registry, *arguments: Any) -> None:
        self.registry = registry
        # Its clients are killed on purpose.
        with contextlib.suppress(ConnectionError):
            super().__init__(*arguments, directory=str(registry.root))

    def do_GET(self) -> None:
        if self.registry.down:
            self.send_error(503)
        elif (file := self.send_head()) is not None:
            with file:
                body = file.read()
            self.wfile.write(body[: len(body) // 2])
            self.registry.hold_back(self.path)
            if not self.registry.down:
                self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *_: Any) -> None:
        pass
