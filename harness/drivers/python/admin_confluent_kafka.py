"""confluent-kafka's admin client. Most of its calls give a future for each thing that they were asked about."""

from __future__ import annotations

from typing import Any, ClassVar

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition, admin

from administering import BaseAdmin, describe_acl
from client import partition_of, place_of, positions_of
from confluent_common import checked, config_of, describe_error, poll_until_request, positions
from protocol import Json


class Admin(BaseAdmin):
    describe_error = staticmethod(describe_error)
    library = admin.AdminClient
    needs: ClassVar[dict[str, str]] = {
        "create-topic": "create_topics",
        "list-topics": "list_topics",
        "describe-topic": "list_topics",
        "add-partitions": "create_partitions",
        "delete-topic": "delete_topics",
        "describe-config": "describe_configs",
        "alter-config": "alter_configs",
        "list-groups": "list_consumer_groups",
        "describe-group": "describe_consumer_groups",
        "list-group-offsets": "list_consumer_group_offsets",
        "alter-group-offsets": "alter_consumer_group_offsets",
        "list-offsets": "list_offsets",
        "delete-records": "delete_records",
        "acls": "create_acls",
    }

    def open(self, request: Json) -> None:
        # The admin client is a producer to librdkafka, so it takes all of a producer's properties.
        self.admin = admin.AdminClient(config_of(self, request))

    def next_request(self) -> Json:
        return poll_until_request(self, self.admin)

    def create_topic(self, request: Json) -> None:
        shape = request["topic"], request["partitions"], request["replicas"]
        _only(self.admin.create_topics([admin.NewTopic(*shape, config=request.get("config", {}))]))

    def list_topics(self, _: Json) -> Json:
        return {"names": list(self.admin.list_topics().topics)}

    def describe_topic(self, request: Json) -> Json:
        topic = request["topic"]
        if hasattr(self.admin, "describe_topics"):
            described = _only(self.admin.describe_topics(confluent_kafka.TopicCollection([topic])))
            rows = [(at.id, _id_of(at.leader), list(map(_id_of, at.replicas))) for at in described.partitions]
        else:
            (listed,) = checked([self.admin.list_topics(topic).topics[topic]])
            rows = [(at.id, at.leader, at.replicas) for at in checked(list(listed.partitions.values()))]
        return {"partitions": [dict(zip(("partition", "leader", "replicas"), row)) for row in rows]}

    def add_partitions(self, request: Json) -> None:
        _only(self.admin.create_partitions([admin.NewPartitions(request["topic"], request["total"])]))

    def delete_topic(self, request: Json) -> None:
        _only(self.admin.delete_topics([request["topic"]]))

    def describe_config(self, request: Json) -> Json:
        entries = _only(self.admin.describe_configs([admin.ConfigResource("topic", request["topic"])]))
        return {"config": {name: entry.value for name, entry in entries.items()}}

    def alter_config(self, request: Json) -> Json:
        topic, config = request["topic"], request["config"]
        if hasattr(self.admin, "incremental_alter_configs"):
            entries = [
                admin.ConfigEntry(*it, incremental_operation=admin.AlterConfigOpType.SET) for it in config.items()
            ]
            resource = admin.ConfigResource("topic", topic, incremental_configs=entries)
            try:
                _only(self.admin.incremental_alter_configs([resource]))
                return {"incremental": True}
            except KafkaException as error:
                # Brokers before 2.3 have only the call that replaces every setting.
                if error.args[0].code() != KafkaError._UNSUPPORTED_FEATURE:
                    raise
        _only(self.admin.alter_configs([admin.ConfigResource("topic", topic, set_config=config)]))
        return {}

    def list_groups(self, _: Json) -> Json:
        listed = self.admin.list_consumer_groups().result()
        for error in listed.errors or ():
            raise error if isinstance(error, KafkaException) else KafkaException(error)
        return {"names": [group.group_id for group in listed.valid]}

    def describe_group(self, request: Json) -> Json:
        group = _only(self.admin.describe_consumer_groups([request["group"]]))
        members = [
            {"client_id": member.client_id, "partitions": list(map(_place, member.assignment.topic_partitions))}
            for member in group.members
        ]
        # The library's PREPARING_REBALANCING is Kafka's PreparingRebalance.
        return {"state": group.state.name.replace("REBALANCING", "REBALANCE"), "members": members}

    def list_group_offsets(self, request: Json) -> Json:
        asked = confluent_kafka.ConsumerGroupTopicPartitions(request["group"], _partitions(request))
        found = checked(_only(self.admin.list_consumer_group_offsets([asked])).topic_partitions)
        # The library's "none" is -1001.
        return {"offsets": [_place(at, committed=max(at.offset, -1)) for at in found]}

    def alter_group_offsets(self, request: Json) -> None:
        asked = confluent_kafka.ConsumerGroupTopicPartitions(request["group"], _positions(request))
        checked(_only(self.admin.alter_consumer_group_offsets([asked])).topic_partitions)

    def list_offsets(self, request: Json) -> Json:
        starts = self.admin.list_offsets(dict.fromkeys(_partitions(request), admin.OffsetSpec.earliest()))
        ends = self.admin.list_offsets(dict.fromkeys(_partitions(request), admin.OffsetSpec.latest()))
        return {"offsets": [_place(at, start=starts[at].result().offset, end=ends[at].result().offset) for at in ends]}

    def delete_records(self, request: Json) -> None:
        for future in self.admin.delete_records(_positions(request)).values():
            future.result()

    def create_acl(self, request: Json) -> None:
        _only(self.admin.create_acls([_may_read(admin.AclBinding, request)]))

    def describe_acls(self, request: Json) -> Json:
        anything = admin.AclBindingFilter("topic", request["topic"], "literal", None, None, "any", "any")
        return {"acls": [describe_acl(acl.name, acl) for acl in self.admin.describe_acls(anything).result()]}

    def delete_acl(self, request: Json) -> None:
        _only(self.admin.delete_acls([_may_read(admin.AclBindingFilter, request)]))

    def close(self) -> None:
        # An admin client ends with its last reference.
        del self.admin


def _only(futures: dict[Any, Any]) -> Any:
    (future,) = futures.values()
    return future.result()


def _id_of(node: Any) -> int:
    return -1 if node is None else int(node.id)


def _place(at: Any, **fields: int) -> Json:
    return place_of((at.topic, at.partition), **fields)


def _partitions(request: Json) -> list[Any]:
    return [TopicPartition(*partition_of(place)) for place in request["partitions"]]


def _positions(request: Json) -> list[Any]:
    return positions(positions_of(request["offsets"]))


def _may_read(kind: Any, request: Json) -> Any:
    return kind("topic", request["topic"], "literal", request["principal"], "*", "read", "allow")
