package main

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kmatrix/driver"
)

type consumer struct {
	*driver.Poller
	client  *kgo.Client
	events  *driver.Events
	request *driver.Request
}

func newConsumer(request *driver.Request, events *driver.Events) (driver.Client, error) {
	all, err := options(request, events, "ProducerOpt")
	if err != nil {
		return nil, err
	}
	autoCommit := request.Settings.Text("DisableAutoCommit") != "true"
	client, err := kgo.NewClient(append(all,
		kgo.ConsumerGroup(request.Group),
		kgo.ConsumeTopics(request.Topics...),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, gained map[string][]int32) { events.Assigned(gained) }),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) { events.Revoked(lost) }),
		kgo.OnPartitionsRevoked(func(_ context.Context, client *kgo.Client, revoked map[string][]int32) {
			// This callback replaces the library's own, which commits.
			if autoCommit {
				events.Error(client.CommitUncommittedOffsets(context.Background()), false)
			}
			events.Revoked(revoked)
		}),
	)...)
	if err != nil {
		return nil, err
	}
	c := &consumer{client: client, events: events, request: request}
	c.Poller = driver.Poll(c.poll)
	return c, nil
}

func (c *consumer) poll(ctx context.Context) (goOn bool) {
	fetches := c.client.PollFetches(ctx)
	var records []driver.Delivered
	fetches.EachRecord(func(record *kgo.Record) {
		delivered := driver.Deliver(record.Topic, record.Partition, record.Offset, record.Key, record.Value, record.Timestamp)
		for _, header := range record.Headers {
			delivered.AddHeader(header.Key, header.Value)
		}
		records = append(records, delivered)
	})
	c.events.Records(records)
	if c.request.CommitEachPoll && len(records) > 0 {
		c.events.Error(c.client.CommitUncommittedOffsets(context.Background()), false)
	}
	// Does nothing unless the user set BlockRebalanceOnPoll.
	c.client.AllowRebalance()
	for _, failure := range fetches.Errors() {
		if errors.Is(failure.Err, context.Canceled) {
			continue
		}
		fatal := !passes(failure.Err)
		if c.events.Error(failure.Err, fatal); fatal {
			return false
		}
	}
	return true
}

// passes tells the errors that a poll returns only as news, and that the client gets over by itself.
func passes(err error) bool {
	var dataLoss *kgo.ErrDataLoss
	var network *net.OpError
	return kerr.IsRetriable(err) || errors.As(err, &dataLoss) || errors.As(err, &network) || errors.Is(err, io.EOF) ||
		errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.RebalanceInProgress)
}

func byTopic(positions ...driver.Position) map[string]map[int32]kgo.EpochOffset {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for _, at := range positions {
		if offsets[at.Topic] == nil {
			offsets[at.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[at.Topic][at.Partition] = kgo.EpochOffset{Epoch: -1, Offset: at.Offset}
	}
	return offsets
}

func (c *consumer) Commit(offsets []driver.Position) (failure error) {
	done := func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err != nil {
			return
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
					failure = err
				}
			}
		}
	}
	c.client.CommitOffsetsSync(context.Background(), byTopic(offsets...), done)
	return failure
}

func (c *consumer) SeekTo(position driver.Position) (resume func()) {
	c.Stop()
	c.client.SetOffsets(byTopic(position))
	return c.Resume
}

func (c *consumer) Pause(length time.Duration) error {
	c.client.PauseFetchTopics(c.request.Topics...)
	time.AfterFunc(length, func() { c.client.ResumeFetchTopics(c.request.Topics...) })
	return nil
}

func (c *consumer) Close() error {
	c.Stop()
	c.client.Close()
	return nil
}
