package main

import (
	"context"
	"errors"
	"time"

	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

// The reader hands over one message at a time. Those that follow closely count as one poll.
const (
	recordsInBatch = 500
	batchWait      = 5 * time.Millisecond
)

// The reader's own defaults, which it does not export.
const (
	defaultMaxBytes   = 1_000_000
	defaultBackoffMin = 100 * time.Millisecond
	defaultBackoffMax = time.Second
)

// usage holds what kafka-go leaves to the choice of method.
type usage struct {
	// AutoCommit commits all that is read, as ReadMessage does.
	AutoCommit bool
}

type consumer struct {
	*driver.Poller
	reader  *kafka.Reader
	events  *driver.Events
	commits bool
	how     *driver.Subscription
	// The most messages that count as one poll.
	batch int
	// Set where the messages come from ReadMessage, which commits them itself.
	reading *readLoop
}

func newConsumer(request *driver.Request, events *driver.Events) (_ driver.Client, err error) {
	dialer := *kafka.DefaultDialer
	dialer.ClientID = request.Client
	if dialer.TLS, err = request.Security.TLS.Config(); err != nil {
		return nil, err
	}
	if dialer.SASLMechanism, err = mechanismFor(request.Security.SASL); err != nil {
		return nil, err
	}
	config := kafka.ReaderConfig{Brokers: request.Brokers(), Dialer: &dialer, ErrorLogger: errorLogger(events)}
	if request.Settings.Has("PartitionWatchInterval") {
		request.Settings.Default("WatchPartitionChanges", "true")
	}
	use := usage{AutoCommit: true}
	if err := configure(request, []any{&config, &dialer, &use}, &kafka.Writer{}, &kafka.Transport{}); err != nil {
		return nil, err
	}
	if !use.AutoCommit || request.CommitEachPoll {
		// With an interval, CommitMessages returns before it commits.
		config.CommitInterval = 0
	}
	fitBounds(&config)
	if len(request.Assign) > 0 {
		return assign(config, &request.Subscription, events)
	}
	config.GroupID, config.GroupTopics = request.Group, request.Topics
	return read(config, use, &request.Subscription, events)
}

func read(config kafka.ReaderConfig, use usage, how *driver.Subscription, events *driver.Events) (*consumer, error) {
	// NewReader panics on a bad config.
	if err := config.Validate(); err != nil {
		return nil, err
	}
	c := &consumer{reader: kafka.NewReader(config), events: events, how: how, batch: recordsInBatch}
	if how.Style == "iterator" || how.Pace() > 0 {
		c.batch = 1
	}
	if how.Style == "iterator" && use.AutoCommit && !how.CommitEachPoll {
		c.reading = newReadLoop(c.reader)
	} else {
		c.commits = config.GroupID != "" && (use.AutoCommit || how.CommitEachPoll)
	}
	c.Poller = driver.Poll(c.poll)
	return c, nil
}

// fitBounds lets one of a pair of bounds be set alone, as Kafka's properties allow. The reader would panic.
func fitBounds(config *kafka.ReaderConfig) {
	// It compares these two before it fills in its default.
	if config.MinBytes > 0 && config.MaxBytes == 0 {
		config.MaxBytes = max(config.MinBytes, defaultMaxBytes)
	}
	if config.ReadBackoffMax == 0 && config.ReadBackoffMin > defaultBackoffMax {
		config.ReadBackoffMax = config.ReadBackoffMin
	}
	least := config.ReadBackoffMin
	if least == 0 {
		least = defaultBackoffMin
	}
	if config.ReadBackoffMax > 0 && config.ReadBackoffMax < least {
		config.ReadBackoffMin = config.ReadBackoffMax
	}
}

func (c *consumer) poll(ctx context.Context) (goOn bool) {
	messages, err := c.fetch(ctx)
	var records []driver.Delivered
	for _, message := range messages {
		if !c.how.Reports(message.Key) {
			continue
		}
		record := driver.Deliver(message.Topic, int32(message.Partition), message.Offset, message.Key, message.Value, message.Time)
		for _, header := range message.Headers {
			record.AddHeader(header.Key, header.Value)
		}
		records = append(records, record)
	}
	c.events.Work(records, c.how.Pace())
	if c.commits && len(messages) > 0 {
		c.events.Error(c.reader.CommitMessages(context.Background(), messages...), false)
	}
	c.events.Error(err, true)
	return err == nil
}

func (c *consumer) fetch(ctx context.Context) (messages []kafka.Message, _ error) {
	if c.reading != nil {
		return c.reading.next(ctx)
	}
	for len(messages) < c.batch {
		message, err := c.reader.FetchMessage(ctx)
		if err != nil {
			if errors.Is(err, ctx.Err()) {
				break
			}
			return messages, err
		}
		if messages = append(messages, message); len(messages) == 1 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, batchWait)
			defer cancel()
		}
	}
	return messages, nil
}

func (c *consumer) Commit(offsets []driver.Position) error {
	if c.reader.Config().CommitInterval != 0 {
		return driver.Unsupported("kafka-go cannot commit synchronously while it has a CommitInterval")
	}
	lastRead := make([]kafka.Message, len(offsets))
	for i, at := range offsets {
		lastRead[i] = kafka.Message{Topic: at.Topic, Partition: int(at.Partition), Offset: at.Offset - 1}
	}
	return c.reader.CommitMessages(context.Background(), lastRead...)
}

func (c *consumer) Close() error {
	c.Stop()
	if c.reading != nil {
		defer c.reading.cancel()
	}
	return c.reader.Close()
}
