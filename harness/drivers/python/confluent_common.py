"""What confluent-kafka's producer, consumer and admin client share: properties, errors and callbacks."""

from __future__ import annotations

import contextlib
import logging
import queue
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from client import POLL_SECONDS, Client, Partition
from consuming import BaseConsumer
from protocol import Json, UnsupportedError, error_of

# How the releases without these properties behave.
IMPLIED = (("group.protocol", "classic"),)
NO_SUCH_PROPERTY = ("No such configuration property", "not supported in this build")
TLS_PROPERTIES = {
    "ca": "ssl.ca.location",
    "cert": "ssl.certificate.location",
    "key": "ssl.key.location",
    "key_password": "ssl.key.password",
}
# A feature is there if librdkafka takes this property.
PROBES = {
    **{codec: ("compression.type", codec) for codec in ("gzip", "snappy", "lz4", "zstd")},
    **dict.fromkeys(("tls", "mtls", "encrypted-key"), ("builtin.features", "ssl")),
    **dict.fromkeys(("sasl-scram-256", "sasl-scram-512"), ("builtin.features", "sasl_scram")),
    "sasl-plain": ("builtin.features", "sasl_plain"),
    "sasl-oauthbearer": ("builtin.features", "sasl_oauthbearer"),
    "sasl-gssapi": ("builtin.features", "sasl_gssapi"),
    "idempotence": ("enable.idempotence", "true"),
    "transactions": ("transactional.id", "probe"),
    "read-committed": ("isolation.level", "read_committed"),
    "static-membership": ("group.instance.id", "probe"),
    "consumer-protocol": ("group.protocol", "consumer"),
}


def probed_features() -> list[str]:
    return [feature for feature, (name, value) in PROBES.items() if _refusal(name, value) is None]


def _refusal(name: str, value: Any) -> str | None:
    """Why librdkafka does not take this property, if it does not."""
    # Properties are set in order, so one that cannot exist ends the attempt before a client is made.
    last = "end.of.probe"
    try:
        confluent_kafka.Producer({name: value, last: ""})
    except KafkaException as error:
        reason: str = error.args[0].str()
        return None if last in reason else reason.strip()
    return None


def config_of(client: Client, request: Json) -> Json:
    config = {}
    for name, value in {**request.get("settings", {}), **_security(request.get("security", {}))}.items():
        refusal = None if callable(value) else _refusal(name, value)
        # A refused value is passed on, for the library to raise its own error.
        if refusal is None or not any(words in refusal for words in NO_SUCH_PROPERTY):
            config[name] = value
        elif (name, value) not in IMPLIED:
            raise UnsupportedError(refusal)
    config.update({"bootstrap.servers": request["bootstrap"], "client.id": client.name})
    config["logger"] = logging.getLogger("librdkafka")
    config["error_cb"] = lambda error: _on_error(client, error)
    return config


def _on_error(client: Client, error: Any) -> None:
    if error.fatal() and isinstance(client, BaseConsumer):
        # Comes out of poll().
        raise KafkaException(error)
    client.report(KafkaException(error), fatal=error.fatal())


def _security(security: Json) -> Json:
    config: Json = {}
    if "tls" in security:
        config["security.protocol"] = "ssl"
        config.update({name: security["tls"][part] for part, name in TLS_PROPERTIES.items() if part in security["tls"]})
    if "sasl" in security:
        sasl = security["sasl"]
        config["security.protocol"] = "sasl_ssl" if "tls" in security else "sasl_plaintext"
        config["sasl.mechanisms"] = sasl["mechanism"]
        if sasl["mechanism"] == "OAUTHBEARER":
            config["oauth_cb"] = lambda _: (sasl["token"], sasl["token_expires_ms"] / 1000)
        elif sasl["mechanism"] == "GSSAPI":
            config["builtin.features"] = "sasl_gssapi"
            config["sasl.kerberos.service.name"] = sasl["service"]
            config["sasl.kerberos.principal"] = sasl["username"]
            # The ticket comes from the keytab in the environment, with no kinit.
            config["sasl.kerberos.min.time.before.relogin"] = 0
        else:
            config.update({"sasl.username": sasl["username"], "sasl.password": sasl["password"]})
    return config


def describe_error(error: BaseException) -> Json:
    """Every error has the same class here, so the name of its code stands in."""
    if isinstance(error, KafkaException) and error.args and isinstance(error.args[0], KafkaError):
        return {"kind": "client", "class": error.args[0].name(), "message": error.args[0].str()}
    return error_of(error)


def positions(offsets: dict[Partition, int]) -> list[Any]:
    return [TopicPartition(*at, offset) for at, offset in offsets.items()]


def checked(partitions: list[Any]) -> list[Any]:
    """The partitions of a result, unless one of them holds an error."""
    for partition in partitions:
        if partition.error is not None:
            raise KafkaException(partition.error)
    return partitions


def poll_until_request(client: Client, handle: Any) -> Json:
    """Serves the callbacks of a producer or admin client: deliveries, logs, errors and token refreshes."""
    while True:
        try:
            handle.poll(0)
        except Exception as error:
            client.report(error)
        with contextlib.suppress(queue.Empty):
            return client.inbox.get(timeout=POLL_SECONDS)
