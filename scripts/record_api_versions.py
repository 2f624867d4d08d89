#!/usr/bin/env python3
"""Prints the row of harness/src/cluster/releases.txt for each Kafka release named, from a real broker.

Usage: scripts/record_api_versions.py RELEASE...    (KMATRIX names the binary)
"""

import os
import socket
import struct
import subprocess
import sys

API_VERSIONS = 18


def advertised(address: str) -> str:
    host, port = address.rsplit(":", 1)
    request = struct.pack(">hhih", API_VERSIONS, 0, 1, 0)
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        stream = connection.makefile("rb")
        _size, _correlation, error, count = struct.unpack(">iihi", stream.read(14))
        if error:
            sys.exit(f"ApiVersions failed with error {error}")
        ranges = sorted(struct.iter_unpack(">hhh", stream.read(6 * count)))
    return " ".join(f"{key}:{low}-{high}" for key, low, high in ranges)


def main(words: list[str]) -> None:
    if words[:1] == ["--ask"]:
        print(words[1], advertised(os.environ["KAFKA_BOOTSTRAP_SERVERS"]))
        return
    for release in words or sys.exit(__doc__):
        ask = [sys.executable, __file__, "--ask", release]
        subprocess.run([os.environ.get("KMATRIX", "kmatrix"), "up", release, "--", *ask], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
