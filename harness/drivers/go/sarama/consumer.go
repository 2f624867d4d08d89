package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

const (
	recordsInBatch = 500
	// Commit returns nothing. Its error comes by way of two channels, and is given this long to do so.
	commitErrorDelay = 100 * time.Millisecond
)

type consumer struct {
	group          sarama.ConsumerGroup
	events         *driver.Events
	autoCommit     bool
	commitEachPoll bool
	running        context.Context
	stop           func()

	lock      sync.Mutex
	session   sarama.ConsumerGroupSession
	stalled   time.Time
	lastError error
}

func newConsumer(request *driver.Request, events *driver.Events) (driver.Client, error) {
	config, err := newConfig(request, events, "Producer.")
	if err != nil {
		return nil, err
	}
	config.Consumer.Return.Errors = true
	group, err := sarama.NewConsumerGroup(request.Brokers(), request.Group, config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	c := &consumer{
		group: group, events: events, running: ctx, stop: func() { cancel(); <-done },
		autoCommit: config.Consumer.Offsets.AutoCommit.Enable, commitEachPoll: request.CommitEachPoll,
	}
	go func() {
		for err := range group.Errors() {
			c.locked(func() { c.lastError = err })
			events.Error(err, false)
		}
	}()
	go func() {
		defer close(done)
		// Consume returns at each rebalance.
		for ctx.Err() == nil {
			if err := group.Consume(ctx, request.Topics, c); err != nil && ctx.Err() == nil {
				events.Error(err, true)
				return
			}
		}
	}()
	return c, nil
}

func (c *consumer) locked(access func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	access()
}

func (c *consumer) Setup(session sarama.ConsumerGroupSession) error {
	c.locked(func() { c.session = session })
	c.events.Assigned(session.Claims())
	return nil
}

func (c *consumer) Cleanup(session sarama.ConsumerGroupSession) error {
	c.locked(func() { c.session = nil })
	c.events.Revoked(session.Claims())
	return nil
}

func (c *consumer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	// A cooperative rebalance shows only as claims that start and end within a session.
	partition := map[string][]int32{claim.Topic(): {claim.Partition()}}
	c.events.Assigned(partition)
	defer c.events.Revoked(partition)
	for {
		select {
		case <-session.Context().Done():
			return nil
		case message, open := <-claim.Messages():
			if !open {
				return nil
			}
			batch := []*sarama.ConsumerMessage{message}
			for len(batch) < recordsInBatch && len(claim.Messages()) > 0 {
				batch = append(batch, <-claim.Messages())
			}
			c.process(session, batch)
		}
	}
}

func (c *consumer) process(session sarama.ConsumerGroupSession, batch []*sarama.ConsumerMessage) {
	var stalled time.Time
	c.locked(func() { stalled = c.stalled })
	// A slow application does not notice that its session ends. It only must not go on as the owner afterwards.
	if driver.SleepUntil(c.running, stalled); session.Context().Err() != nil {
		return
	}
	records := make([]driver.Delivered, len(batch))
	for i, message := range batch {
		records[i] = driver.Deliver(message.Topic, message.Partition, message.Offset, message.Key, message.Value, message.Timestamp)
		for _, header := range message.Headers {
			records[i].AddHeader(string(header.Key), header.Value)
		}
	}
	c.events.Records(records)
	if c.autoCommit || c.commitEachPoll {
		session.MarkMessage(batch[len(batch)-1], "")
	}
	if c.commitEachPoll {
		session.Commit()
	}
}

func (c *consumer) Commit(offsets []driver.Position) (err error) {
	var session sarama.ConsumerGroupSession
	c.locked(func() { session, c.lastError = c.session, nil })
	if session == nil {
		return errors.New("the member has no session to commit in, as its group is rebalancing")
	}
	for _, at := range offsets {
		// The first moves only backwards, and the second only forwards.
		session.ResetOffset(at.Topic, at.Partition, at.Offset, "")
		session.MarkOffset(at.Topic, at.Partition, at.Offset, "")
	}
	session.Commit()
	time.Sleep(commitErrorDelay)
	c.locked(func() { err = c.lastError })
	return err
}

func (c *consumer) Stall(length time.Duration) {
	c.locked(func() { c.stalled = time.Now().Add(length) })
}

type pausable interface {
	PauseAll()
	ResumeAll()
}

func (c *consumer) Pause(length time.Duration) error {
	group, ok := c.group.(pausable)
	if !ok {
		return driver.Unsupported("this version of sarama cannot pause")
	}
	group.PauseAll()
	time.AfterFunc(length, group.ResumeAll)
	return nil
}

func (c *consumer) Close() error {
	c.stop()
	return c.group.Close()
}
