"""The admin calls that aiokafka and kafka-python 2 spell alike. Most give the broker's response, errors included."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, ClassVar

from administering import BaseAdmin
from client import partition_of, place_of
from options import find
from protocol import Json

MODULES = ("admin", "admin.config_resource", "errors", "structs")


class CommonAdmin(BaseAdmin):
    # The packages that may hold the library's types.
    packages: ClassVar[tuple[str, ...]]
    needs: ClassVar[dict[str, str]] = {
        "create-topic": "create_topics",
        "list-topics": "list_topics",
        "describe-topic": "describe_topics",
        "add-partitions": "create_partitions",
        "delete-topic": "delete_topics",
        "describe-config": "describe_configs",
        "alter-config": "alter_configs",
        "list-groups": "list_consumer_groups",
        "describe-group": "describe_consumer_groups",
        "list-group-offsets": "list_consumer_group_offsets",
        "delete-records": "delete_records",
    }

    @abstractmethod
    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        """Calls the library's admin client, and waits for the result."""

    def find(self, name: str) -> Any:
        return find(*(f"{package}.{module}" for package in self.packages for module in MODULES), name=name)

    def check(self, code: int, *message: str | None) -> None:
        if code:
            raise self.find("for_code")(code)(*filter(None, message))

    def create_topic(self, request: Json) -> None:
        shape = request["topic"], request["partitions"], request["replicas"]
        self._check_topics(self.call("create_topics", [self.find("NewTopic")(*shape, None, request.get("config"))]))

    def list_topics(self, _: Json) -> Json:
        return {"names": self.call("list_topics")}

    def describe_topic(self, request: Json) -> Json:
        partitions = self.partitions_of(request["topic"])
        return {"partitions": [{key: at[key] for key in ("partition", "leader", "replicas")} for at in partitions]}

    def add_partitions(self, request: Json) -> None:
        total = self.find("NewPartitions")(request["total"])
        self._check_topics(self.call("create_partitions", {request["topic"]: total}))

    def delete_topic(self, request: Json) -> None:
        self._check_topics(self.call("delete_topics", [request["topic"]]))

    def describe_config(self, request: Json) -> Json:
        (response,) = self.call("describe_configs", self.config_resources(request))
        ((code, message, _, _, entries),) = response.resources
        self.check(code, message)
        return {"config": {name: value for name, value, *_ in entries}}

    def alter_config(self, request: Json) -> Json:
        result = self.call("alter_configs", self.config_resources(request))
        # aiokafka gives a list of responses.
        for response in result if isinstance(result, list) else [result]:
            for code, message, *_ in response.resources:
                self.check(code, message)
        return {}

    def list_groups(self, _: Json) -> Json:
        return {"names": [group[0] for group in self.call("list_consumer_groups")]}

    def list_group_offsets(self, request: Json) -> Json:
        found = self.group_offsets(request["group"], self.topic_partitions(request))
        return {"offsets": [place_of(at, committed=committed.offset) for at, committed in found.items()]}

    def group_offsets(self, group: str, partitions: list[Any]) -> Any:
        return self.call("list_consumer_group_offsets", group, partitions=partitions)

    def partitions_of(self, topic: str) -> list[Json]:
        (described,) = self.call("describe_topics", [topic])
        for part in (described, *described["partitions"]):
            self.check(part["error_code"])
        return list(described["partitions"])

    def topic_partitions(self, request: Json) -> list[Any]:
        return [self.find("TopicPartition")(*partition_of(place)) for place in request["partitions"]]

    def config_resources(self, request: Json) -> list[Any]:
        return [self.find("ConfigResource")("topic", request["topic"], request.get("config"))]

    def _check_topics(self, response: Any) -> None:
        """aiokafka leaves a topic's error in the response, where kafka-python raises it."""
        for _, *error in getattr(response, "topic_errors", None) or getattr(response, "topic_error_codes", ()):
            self.check(*error)
