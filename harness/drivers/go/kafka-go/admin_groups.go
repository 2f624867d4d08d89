package main

import (
	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

func (a admin) ListGroups() (names []string, _ error) {
	response, err := a.client.ListGroups(background, &kafka.ListGroupsRequest{})
	if err != nil {
		return nil, err
	}
	for _, group := range response.Groups {
		names = append(names, group.GroupID)
	}
	return names, response.Error
}

func (a admin) DescribeGroup(name string) (state string, members []driver.Member, _ error) {
	response, err := a.client.DescribeGroups(background, &kafka.DescribeGroupsRequest{GroupIDs: []string{name}})
	if err != nil {
		return "", nil, err
	}
	for _, group := range response.Groups {
		state, err = group.GroupState, driver.First(err, group.Error)
		for _, each := range group.Members {
			member := driver.NewMember(each.ClientID)
			for _, topic := range each.MemberAssignments.Topics {
				driver.Own(&member, topic.Topic, topic.Partitions)
			}
			members = append(members, member)
		}
	}
	return state, members, err
}

func (a admin) ListGroupOffsets(group string, partitions []driver.TopicPartition) (offsets []driver.Offsets, _ error) {
	response, err := a.client.OffsetFetch(background, &kafka.OffsetFetchRequest{GroupID: group, Topics: driver.ByTopic[int](partitions)})
	if err != nil {
		return nil, err
	}
	err = response.Error
	for topic, fetched := range response.Topics {
		for _, each := range fetched {
			err = driver.First(err, each.Error)
			partition := driver.TopicPartition{Topic: topic, Partition: int32(each.Partition)}
			offsets = append(offsets, driver.Offsets{TopicPartition: partition, Committed: driver.Pointer(each.CommittedOffset)})
		}
	}
	return offsets, err
}

func (a admin) AlterGroupOffsets(group string, offsets []driver.Position) error {
	topics := driver.PositionsByTopic(offsets, func(at driver.Position) kafka.OffsetCommit {
		return kafka.OffsetCommit{Partition: int(at.Partition), Offset: at.Offset}
	})
	// A commit from outside the group has no generation.
	response, err := a.client.OffsetCommit(background, &kafka.OffsetCommitRequest{GroupID: group, GenerationID: -1, Topics: topics})
	if err != nil {
		return err
	}
	for _, committed := range response.Topics {
		for _, each := range committed {
			err = driver.First(err, each.Error)
		}
	}
	return err
}
