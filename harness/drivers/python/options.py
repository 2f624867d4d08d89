"""What kafka-python and aiokafka, which began as one library, spell alike: options, records and callbacks."""

from __future__ import annotations

import contextlib
import importlib
from typing import Any, Callable, Collection, Iterable

from consuming import COMMON_FEATURES, RECORDS_A_PACED_POLL, BaseConsumer, Incoming
from protocol import Json, UnsupportedError

CODECS = ("gzip", "snappy", "lz4", "zstd")
# How the releases without these options behave.
IMPLIED = (("enable_idempotence", False), ("isolation_level", "read_uncommitted"))
ASSIGNORS = {
    "range": ("range", "RangePartitionAssignor"),
    "roundrobin": ("roundrobin", "RoundRobinPartitionAssignor"),
    "sticky": ("sticky.sticky_assignor", "StickyPartitionAssignor"),
    "cooperative-sticky": ("cooperative_sticky", "CooperativeStickyAssignor"),
}


def find(*modules: str, name: str) -> Any:
    """`name` from the first of these modules that has it, or None."""
    for module in modules:
        with contextlib.suppress(ImportError, AttributeError):
            return getattr(importlib.import_module(module), name)
    return None


class Dialect:
    """The options of one loaded library.

    `packages` are where it may keep its codecs and assignors. `known` are the options of each role, and `idle` those
    that it accepts and does not use.
    """

    def __init__(self, packages: tuple[str, ...], known: dict[str, Collection[str]], idle: Collection[str]) -> None:
        self.packages = packages
        self.known = known
        self.idle = idle

    def features(self) -> list[str]:
        always = [*COMMON_FEATURES, "tls", "mtls", "encrypted-key", "sasl-plain"]
        probed = {
            "idempotence": "enable_idempotence" in self.known["producer"],
            "transactions": "transactional_id" in self.known["producer"],
            "read-committed": "isolation_level" in self.known["consumer"],
            "static-membership": "group_instance_id" in self.known["consumer"],
            "cooperative": self._assignor("cooperative-sticky") is not None,
            "sasl-scram-256": True,
            "sasl-scram-512": True,
            "sasl-oauthbearer": "sasl_oauth_token_provider" in self.known["consumer"],
            "sasl-gssapi": find("gssapi", name="SecurityContext") is not None,
            **{codec: self._has_codec(codec) for codec in CODECS},
        }
        return always + [feature for feature, present in probed.items() if present]

    def options(self, request: Json, ignored: dict[str, str]) -> Json:
        """All but the TLS files and the token provider, which the libraries take differently. Adds to `ignored`."""
        options = {}
        for name, value in request.get("settings", {}).items():
            if name in self.known[request["op"]]:
                options[name] = self._value(name, value)
                if name in self.idle:
                    ignored[name] = f"this version of the library accepts {name} and does not use it"
            elif request["op"] == "admin":
                # An admin client is given a producer's settings, and takes those that it shares.
                continue
            elif any(name in known for known in self.known.values()):
                ignored[name] = f"the library's {request['op']} has no option {name}"
            elif (name, value) not in IMPLIED:
                raise UnsupportedError(f"this version of the library has no option {name}")
        options.update(bootstrap_servers=request["bootstrap"].split(","), client_id=request["client"])
        if "group" in request and ("assign" not in request or request.get("commits_to_group")):
            options["group_id"] = request["group"]
        return {**options, **_security(request.get("security", {}))}

    def _value(self, name: str, value: Any) -> Any:
        if name == "compression_type" and value == "none":
            return None
        if name == "partition_assignment_strategy":
            assignors = {each: self._assignor(each) for each in (value.split(",") if isinstance(value, str) else value)}
            for strategy, assignor in assignors.items():
                if assignor is None:
                    raise UnsupportedError(f"this version of the library has no assignor {strategy}")
            return tuple(assignors.values())
        return value

    def _has_codec(self, codec: str) -> bool:
        probe = find(*(f"{package}.codec" for package in self.packages), name=f"has_{codec}")
        return probe is not None and bool(probe())

    def _assignor(self, strategy: str) -> Any:
        if strategy not in ASSIGNORS:
            return None
        module, name = ASSIGNORS[strategy]
        return find(*(f"{package}.coordinator.assignors.{module}" for package in self.packages), name=name)


def _security(security: Json) -> Json:
    if "sasl" not in security:
        return {"security_protocol": "SSL"} if "tls" in security else {}
    sasl = security["sasl"]
    options = {"security_protocol": "SASL_SSL" if "tls" in security else "SASL_PLAINTEXT"}
    options["sasl_mechanism"] = sasl["mechanism"]
    if sasl["mechanism"] == "GSSAPI":
        if find("gssapi", name="SecurityContext") is None:
            raise UnsupportedError("Kerberos needs the package gssapi: name it under `with:`")
        options["sasl_kerberos_service_name"] = sasl["service"]
    elif "password" in sasl:
        options.update(sasl_plain_username=sasl["username"], sasl_plain_password=sasl["password"])
    return options


def most_records(member: BaseConsumer, request: Json) -> int | None:
    """The `max_records` of a poll. None leaves it to the library."""
    configured: int = request.get("settings", {}).get("max_poll_records") or RECORDS_A_PACED_POLL
    return min(configured, RECORDS_A_PACED_POLL) if member.pace_seconds else None


def incoming(member: BaseConsumer, polled: Iterable[list[Any]]) -> list[Incoming]:
    every = not member.keyed_only
    return [
        Incoming(each.topic, each.partition, each.offset, each.key, each.value, each.timestamp, each.headers)
        for records in polled
        for each in records
        if every or each.key is not None
    ]


class Rebalances:
    """The callbacks of a listener. Each library wants them in a subclass of its own base."""

    def __init__(self, member: BaseConsumer, seek: Callable[[Any, int], None]) -> None:
        self.member = member
        self.seek = seek

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        for partition in assigned:
            start = self.member.take_start(partition)
            if start is not None:
                self.seek(partition, start)
        self.member.assigned(assigned)

    def on_partitions_revoked(self, revoked: Iterable[Any]) -> None:
        self.member.revoked(revoked)
