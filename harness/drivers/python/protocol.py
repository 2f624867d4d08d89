"""The lines that the driver writes, and the bytes that it makes."""

from __future__ import annotations

import hashlib
import json
import os
import threading
import traceback
import zlib
from typing import Any, Dict

Json = Dict[str, Any]

# Standard output belongs to the protocol alone: whatever a library prints goes to standard error.
_output = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
_output_lock = threading.Lock()

_noise = bytearray()
_noise_lock = threading.Lock()


class UnsupportedError(Exception):
    """This version of the library has no such verb, option or value."""


def write(message: Json) -> None:
    line = json.dumps(message, separators=(",", ":")).encode() + b"\n"
    with _output_lock:
        _output.write(line)
        _output.flush()


def error_of(error: BaseException) -> Json:
    texts = [str(error) or repr(error)]
    chain = [error]
    while chain[-1].__cause__ is not None and chain[-1].__cause__ not in chain:
        chain.append(chain[-1].__cause__)
        texts.append(repr(chain[-1]))
    return {"kind": _kind(error), "class": type(error).__name__, "message": "; caused by ".join(texts)}


def _kind(error: BaseException) -> str:
    if isinstance(error, UnsupportedError):
        return "unsupported"
    if isinstance(error, (AttributeError, ImportError, LookupError, NameError, TypeError)):
        frames = traceback.extract_tb(error.__traceback__)
        if frames and os.path.dirname(frames[-1].filename) == os.path.dirname(__file__):
            return "driver"
    return "client"


def make_bytes(recipe: Json | None) -> bytes | None:
    if recipe is None:
        return None
    text: bytes = recipe["text"].encode()
    size: int | None = recipe.get("size")
    if size is None or size <= len(text):
        return text[:size]
    if "seed" in recipe:
        return text + _noise_between(recipe["seed"], recipe["seed"] + size - len(text))
    return (text * (size // len(text) + 1))[:size] if text else bytes(size)


def _noise_between(start: int, end: int) -> bytes:
    with _noise_lock:
        for block in range(len(_noise) // 32, end // 32 + 1):
            _noise.extend(hashlib.sha256(b"%d" % block).digest())
        return bytes(_noise[start:end])


def digest(data: bytes | None) -> tuple[int, int] | None:
    return None if data is None else (len(data), zlib.crc32(data))
