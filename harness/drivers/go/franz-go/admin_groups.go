package main

import (
	"context"
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kmatrix/driver"
)

func (a admin) ListGroups() (names []string, err error) {
	err = ask(a, kmsg.NewPtrListGroupsRequest(), func(response *kmsg.ListGroupsResponse, check check) {
		check(response.ErrorCode, nil)
		for _, group := range response.Groups {
			names = append(names, group.Group)
		}
	})
	return names, err
}

func (a admin) DescribeGroup(name string) (state string, members []driver.Member, _ error) {
	request := kmsg.NewPtrDescribeGroupsRequest()
	request.Groups = []string{name}
	var unreadable error
	err := ask(a, request, func(response *kmsg.DescribeGroupsResponse, check check) {
		for _, group := range response.Groups {
			check(group.ErrorCode, nil)
			state = group.State
			for _, each := range group.Members {
				member, assignment := driver.NewMember(each.ClientID), kmsg.NewConsumerMemberAssignment()
				// A member has no assignment during a rebalance.
				if len(each.MemberAssignment) > 0 {
					unreadable = driver.First(unreadable, assignment.ReadFrom(each.MemberAssignment))
				}
				for _, topic := range assignment.Topics {
					driver.Own(&member, topic.Topic, topic.Partitions)
				}
				members = append(members, member)
			}
		}
	})
	return state, members, driver.First(err, unreadable)
}

func (a admin) ListGroupOffsets(group string, partitions []driver.TopicPartition) (offsets []driver.Offsets, err error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = group
	for topic, indexes := range driver.ByTopic[int32](partitions) {
		request.Topics = append(request.Topics, kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: indexes})
	}
	err = ask(a, request, func(response *kmsg.OffsetFetchResponse, check check) {
		check(response.ErrorCode, nil)
		for _, topic := range response.Topics {
			for _, each := range topic.Partitions {
				check(each.ErrorCode, nil)
				partition := driver.TopicPartition{Topic: topic.Topic, Partition: each.Partition}
				offsets = append(offsets, driver.Offsets{TopicPartition: partition, Committed: driver.Pointer(each.Offset)})
			}
		}
	})
	return offsets, err
}

func (a admin) AlterGroupOffsets(group string, offsets []driver.Position) error {
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	for topic, partitions := range driver.PositionsByTopic(offsets, func(at driver.Position) kmsg.OffsetCommitRequestTopicPartition {
		partition := kmsg.NewOffsetCommitRequestTopicPartition()
		partition.Partition, partition.Offset = at.Partition, at.Offset
		return partition
	}) {
		commit := kmsg.OffsetCommitRequestTopic{Topic: topic, Partitions: partitions}
		// The newest versions of the request name a topic by its id.
		if id := driver.Field("TopicID", &commit); id.IsValid() {
			described, err := a.metadata(topic)
			if err != nil {
				return err
			}
			id.Set(reflect.ValueOf(described.TopicID))
		}
		request.Topics = append(request.Topics, commit)
	}
	return commitError(request.RequestWith(context.Background(), a.client))
}
