package main

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"kmatrix/driver"
)

// assignOptions makes a client read the named partitions without a group.
func assignOptions(subscription *driver.Subscription) []kgo.Opt {
	const unset = -1
	var starts []driver.Position
	for _, partition := range subscription.Assign {
		starts = append(starts, driver.Position{TopicPartition: partition, Offset: subscription.Start(partition, unset)})
	}
	return []kgo.Opt{kgo.ConsumePartitions(driver.PositionsByPartition(starts, func(offset int64) kgo.Offset {
		if offset == unset {
			return kgo.NewOffset().AtStart()
		}
		return kgo.NewOffset().At(offset)
	}))}
}

// groupOptions makes a client a member of the request's group.
func groupOptions(request *driver.Request, events *driver.Events) []kgo.Opt {
	// A transactional client never commits by itself.
	autoCommit := request.Settings.Text("DisableAutoCommit") != "true" && request.Producer == ""
	all := []kgo.Opt{
		kgo.ConsumerGroup(request.Group),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, gained map[string][]int32) { events.Assigned(gained) }),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) { events.Revoked(lost) }),
		kgo.OnPartitionsRevoked(func(_ context.Context, client *kgo.Client, revoked map[string][]int32) {
			// This callback replaces the library's own, which commits.
			if autoCommit {
				events.Error(client.CommitUncommittedOffsets(context.Background()), false)
			}
			events.Revoked(revoked)
		}),
	}
	if len(request.StartAt) > 0 {
		all = append(all, startAt(request.StartAt))
	}
	if request.Pattern != "" {
		return append(all, kgo.ConsumeRegex(), kgo.ConsumeTopics(request.Pattern))
	}
	return append(all, kgo.ConsumeTopics(request.Topics...))
}

// startAt moves each of these partitions the first time that it is assigned.
func startAt(starts []driver.Position) kgo.Opt {
	type offsets = map[string]map[int32]kgo.Offset
	moved := map[driver.TopicPartition]bool{}
	return kgo.AdjustFetchOffsetsFn(func(_ context.Context, assigned offsets) (offsets, error) {
		for _, at := range starts {
			if _, owned := assigned[at.Topic][at.Partition]; owned && !moved[at.TopicPartition] {
				assigned[at.Topic][at.Partition] = kgo.NewOffset().At(at.Offset)
				moved[at.TopicPartition] = true
			}
		}
		return assigned, nil
	})
}
