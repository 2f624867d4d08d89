"""kafka-python's admin client. Release 3.0 renamed the calls for groups, and changed most results to dictionaries."""

from __future__ import annotations

from typing import Any, ClassVar

import kafka
from kafka import admin, errors

from admin_common import CommonAdmin
from administering import describe_acl
from client import Partition, place_of, positions_of
from protocol import Json


def offsets_to_commit(offsets: dict[Partition, int]) -> dict[Any, Any]:
    # The metadata, and in later releases the leader epoch.
    rest = ("", -1)[: len(kafka.OffsetAndMetadata._fields) - 1]
    return {kafka.TopicPartition(*at): kafka.OffsetAndMetadata(offset, *rest) for at, offset in offsets.items()}


class Admin2(CommonAdmin):
    library = kafka.KafkaAdminClient
    packages = ("kafka",)
    needs: ClassVar[dict[str, str]] = {**CommonAdmin.needs, "acls": "create_acls"}
    admin: Any

    def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        return getattr(self.admin, method)(*arguments, **keywords)

    def describe_group(self, request: Json) -> Json:
        (group,) = self.admin.describe_consumer_groups([request["group"]])
        members = [
            _member(each.client_id, each.member_assignment.assignment if each.member_assignment else [])
            for each in group.members
        ]
        return {"state": group.state, "members": members}

    def delete_records(self, request: Json) -> None:
        starts = positions_of(request["offsets"])
        self.admin.delete_records({kafka.TopicPartition(*at): start for at, start in starts.items()})

    def create_acl(self, request: Json) -> None:
        for failure in self.admin.create_acls([_may_read(admin.ACL, request)])["failed"]:
            # Before 3.0 an error comes paired with its ACL.
            _raise_any(failure[1] if isinstance(failure, tuple) else failure)

    def describe_acls(self, request: Json) -> Json:
        anything = admin.ACLOperation.ANY, admin.ACLPermissionType.ANY
        acls, error = self.admin.describe_acls(admin.ACLFilter(None, None, *anything, _topic_pattern(request)))
        _raise_any(error)
        return {"acls": [describe_acl(acl.resource_pattern.resource_name, acl) for acl in acls]}

    def delete_acl(self, request: Json) -> None:
        ((_, matches, error),) = self.admin.delete_acls([_may_read(admin.ACLFilter, request)])
        _raise_any(error, *(match[1] for match in matches if isinstance(match, tuple)))

    def close(self) -> None:
        self.admin.close()


class Admin3(Admin2):
    needs: ClassVar[dict[str, str]] = {
        **Admin2.needs,
        "list-groups": "list_groups",
        "describe-group": "describe_groups",
        "list-group-offsets": "list_group_offsets",
        "alter-group-offsets": "alter_group_offsets",
        "list-offsets": "list_partition_offsets",
    }

    def describe_topic(self, request: Json) -> Json:
        partitions = [
            {"partition": each["partition_index"], "leader": each["leader_id"], "replicas": each["replica_nodes"]}
            for each in self.partitions_of(request["topic"])
        ]
        return {"partitions": partitions}

    def describe_config(self, request: Json) -> Json:
        described = self.admin.describe_configs(self.config_resources(request), config_filter="all")
        return {"config": {name: entry["value"] for name, entry in described["topic"][request["topic"]].items()}}

    def alter_config(self, request: Json) -> Json:
        outcome = self.admin.alter_configs(self.config_resources(request))["topic"][request["topic"]]
        if outcome != "OK":
            raise errors.KafkaError(outcome)
        # Where the broker has no incremental request, the library sends the other settings again.
        return {"incremental": True}

    def list_groups(self, _: Json) -> Json:
        return {"names": [group["group_id"] for group in self.admin.list_groups()]}

    def describe_group(self, request: Json) -> Json:
        group = self.admin.describe_groups([request["group"]])[request["group"]]
        if group["error"]:
            raise errors.KafkaError(group["error"])
        members = []
        for member in group["members"]:
            topics = member["member_assignment"]["assigned_partitions"] if member["member_assignment"] else []
            members.append(_member(member["client_id"], [(each["topic"], each["partitions"]) for each in topics]))
        return {"state": group["group_state"], "members": members}

    def group_offsets(self, group: str, partitions: list[Any]) -> Any:
        return self.admin.list_group_offsets({group: partitions})[group]

    def alter_group_offsets(self, request: Json) -> None:
        offsets = offsets_to_commit(positions_of(request["offsets"]))
        _raise_any(*self.admin.alter_group_offsets(request["group"], offsets).values())

    def list_offsets(self, request: Json) -> Json:
        partitions = self.topic_partitions(request)
        starts = self.admin.list_partition_offsets(dict.fromkeys(partitions, admin.OffsetSpec.EARLIEST))
        ends = self.admin.list_partition_offsets(dict.fromkeys(partitions, admin.OffsetSpec.LATEST))
        return {"offsets": [place_of(at, start=start.offset, end=ends[at].offset) for at, start in starts.items()]}


def _member(client_id: str, topics: list[tuple[str, list[int]]]) -> Json:
    partitions = [place_of((topic, number)) for topic, numbers in topics for number in numbers]
    return {"client_id": client_id, "partitions": partitions}


def _raise_any(*kinds: Any) -> None:
    """Results hold the class of an error, which for a success is `NoError`."""
    for kind in kinds:
        if kind is not errors.NoError:
            raise kind()


def _topic_pattern(request: Json) -> Any:
    return admin.ResourcePattern(admin.ResourceType.TOPIC, request["topic"])


def _may_read(kind: Any, request: Json) -> Any:
    read = admin.ACLOperation.READ, admin.ACLPermissionType.ALLOW
    return kind(request["principal"], "*", *read, _topic_pattern(request))
