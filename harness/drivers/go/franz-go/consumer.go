package main

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kmatrix/driver"
)

const (
	recordsInBatch      = 500
	recordsInPacedBatch = 10
	// The sleep after a poll that did not wait and gave nothing.
	idleSleep = 10 * time.Millisecond
)

type consumer struct {
	*driver.Poller
	*driver.Subscription
	client *kgo.Client
	events *driver.Events
	// The producer that shares the client, if any.
	producer *producer
}

func newConsumer(request *driver.Request, events *driver.Events) (driver.Client, error) {
	c := &consumer{Subscription: &request.Subscription, events: events}
	skipped, subscription := []string{"ProducerOpt", "GroupOpt"}, assignOptions(c.Subscription)
	if len(c.Assign) == 0 {
		skipped, subscription = []string{"ProducerOpt"}, groupOptions(request, events)
	} else if request.Settings.Text("DisableAutoCommit") == "true" {
		// Without a group the client never commits, and it refuses the option.
		delete(request.Settings, "DisableAutoCommit")
	}
	all, err := options(request, events, skipped...)
	if err != nil {
		return nil, err
	}
	all = append(all, subscription...)
	if c.Producer != "" {
		return c, c.shareWithProducer(all)
	}
	if c.client, err = kgo.NewClient(all...); err != nil {
		return nil, err
	}
	if len(c.Assign) > 0 {
		events.Assigned(driver.ByTopic[int32](c.Assign))
	}
	c.Poller = driver.Poll(c.poll)
	return c, nil
}

func (c *consumer) poll(ctx context.Context) (goOn bool) {
	fetches := c.fetch(ctx)
	records := c.delivered(fetches)
	c.events.Work(records, c.Pace())
	if c.CommitEachPoll && len(records) > 0 {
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
	if c.Style == "zero-timeout" && len(records) == 0 {
		time.Sleep(idleSleep)
	}
	return true
}

func (c *consumer) fetch(ctx context.Context) kgo.Fetches {
	if c.Style == "zero-timeout" {
		// Without a context, a poll returns at once.
		ctx = nil
	}
	switch {
	case c.Pace() > 0:
		return c.client.PollRecords(ctx, recordsInPacedBatch)
	case c.Style == "batch":
		return c.client.PollRecords(ctx, recordsInBatch)
	default:
		return c.client.PollFetches(ctx)
	}
}

func (c *consumer) delivered(fetches kgo.Fetches) (records []driver.Delivered) {
	add := func(record *kgo.Record) {
		if !c.Reports(record.Key) {
			return
		}
		delivered := driver.Deliver(record.Topic, record.Partition, record.Offset, record.Key, record.Value, record.Timestamp)
		for _, header := range record.Headers {
			delivered.AddHeader(header.Key, header.Value)
		}
		records = append(records, delivered)
	}
	switch c.Style {
	case "iterator":
		for iterator := fetches.RecordIter(); !iterator.Done(); {
			add(iterator.Next())
		}
	case "batch":
		for _, record := range fetches.Records() {
			add(record)
		}
	default:
		fetches.EachRecord(add)
	}
	return records
}

// passes tells the errors that a poll returns only as news, and that the client gets over by itself.
func passes(err error) bool {
	var dataLoss *kgo.ErrDataLoss
	var network *net.OpError
	return kerr.IsRetriable(err) || errors.As(err, &dataLoss) || errors.As(err, &network) || errors.Is(err, io.EOF) ||
		errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.RebalanceInProgress)
}

func (c *consumer) Pause(length time.Duration) error {
	topics := slices.Clone(c.Topics)
	for _, partition := range c.events.Owned() {
		topics = append(topics, partition.Topic)
	}
	c.client.PauseFetchTopics(topics...)
	time.AfterFunc(length, func() { c.client.ResumeFetchTopics(topics...) })
	return nil
}

func (c *consumer) Close() error {
	c.Stop()
	c.client.Close()
	if c.producer != nil {
		return c.producer.stopSharing()
	}
	return nil
}
