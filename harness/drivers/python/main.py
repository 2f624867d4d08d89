"""The driver for the Python libraries: `main.py LIBRARY`. Reads requests and hands each to its client's thread."""

from __future__ import annotations

import gc
import importlib
import json
import os
import platform
import sys

import logs
from client import ROLES, clients
from protocol import UnsupportedError, error_of, write


def main(library: str) -> None:
    logs.capture()
    adapter = importlib.import_module(f"with_{library.replace('-', '_')}")
    runtime = f"{platform.python_implementation()} {platform.python_version()}"
    write({"event": "hello", "protocol": 1, "library": library, "runtime": runtime, **adapter.describe()})

    for line in sys.stdin.buffer:
        request = json.loads(line)
        op, name = request["op"], request.get("client", "")
        if op in ROLES:
            clients[name] = getattr(adapter, op.capitalize())(name)
            clients[name].start(request)
        elif op == "collect-garbage":
            gc.collect()
            write({"id": request["id"], "ok": {}})
        elif op != "ping" and name in clients:
            (clients.pop(name) if op == "close" else clients[name]).inbox.put(request)
        elif op in ("ping", "close"):
            write({"id": request["id"], "ok": {}})
        else:
            write({"id": request["id"], "error": error_of(UnsupportedError(f"no client `{name}` takes `{op}`"))})
    # The libraries' exit handlers would flush and close their clients.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
