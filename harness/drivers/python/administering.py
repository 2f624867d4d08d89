"""An admin client's verbs. Each is the method of the same name, such as `create_topic` for `create-topic`."""

from __future__ import annotations

from typing import Any, ClassVar

from client import Client
from protocol import Json, UnsupportedError

ACL_VERBS = ("create-acl", "describe-acls", "delete-acl")


class BaseAdmin(Client):
    # The class of the library's admin client.
    library: ClassVar[Any]
    # The method of that class that each feature needs.
    needs: ClassVar[dict[str, str]]

    @classmethod
    def features(cls) -> list[str]:
        return ["admin", *(feature for feature, method in cls.needs.items() if hasattr(cls.library, method))]

    def handle(self, request: Json) -> Json:
        op = request["op"]
        if ("acls" if op in ACL_VERBS else op) not in self.features():
            raise UnsupportedError(f"the admin client of this version of the library has no `{op}`")
        return getattr(self, op.replace("-", "_"))(request) or {}


def describe_acl(topic: str, acl: Any) -> Json:
    """kafka-python and confluent-kafka name these fields of an ACL alike."""
    operation, permission = acl.operation.name, acl.permission_type.name
    return {"topic": topic, "principal": acl.principal, "operation": operation, "permission": permission}
