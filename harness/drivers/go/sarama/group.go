package main

import (
	"errors"
	"time"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

// Commit returns nothing. Its error comes by way of two channels, and is given this long to do so.
const commitErrorDelay = 100 * time.Millisecond

// A member is a consumer in a group, and the group's handler.
type member struct {
	*consumer
	config *sarama.Config

	// The consumer's lock guards the rest.
	session   sarama.ConsumerGroupSession
	lastError error
	// The last message of each current claim that the application is done with.
	consumed map[driver.TopicPartition]*sarama.ConsumerMessage
	// The partitions that have given a message, for which start_at is spent.
	started map[driver.TopicPartition]bool
}

func join(c *consumer, brokers []string, config *sarama.Config) (driver.Client, error) {
	group, err := sarama.NewConsumerGroup(brokers, c.Group, config)
	if err != nil {
		return nil, err
	}
	c.client = group
	m := &member{
		consumer: c, config: config,
		consumed: map[driver.TopicPartition]*sarama.ConsumerMessage{}, started: map[driver.TopicPartition]bool{},
	}
	go func() {
		for err := range group.Errors() {
			c.locked(func() { m.lastError = err })
			c.events.Error(err, false)
		}
	}()
	c.spawn(func() {
		// Consume returns at each rebalance, and when a handler fails.
		for c.running.Err() == nil {
			if err := group.Consume(c.running, c.Topics, m); err != nil && c.running.Err() == nil {
				c.events.Error(err, true)
				return
			}
		}
	})
	return m, nil
}

func (m *member) Setup(session sarama.ConsumerGroupSession) error {
	m.locked(func() {
		m.session = session
		for _, at := range m.StartAt {
			if !m.started[at.TopicPartition] {
				move(session, at)
			}
		}
	})
	m.events.Assigned(session.Claims())
	return nil
}

func (m *member) Cleanup(session sarama.ConsumerGroupSession) error {
	m.locked(func() { m.session = nil })
	m.events.Revoked(session.Claims())
	return nil
}

func (m *member) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	// A cooperative rebalance shows only as claims that start and end within a session.
	claimed := map[string][]int32{claim.Topic(): {claim.Partition()}}
	m.events.Assigned(claimed)
	defer m.events.Revoked(claimed)
	partition := driver.TopicPartition{Topic: claim.Topic(), Partition: claim.Partition()}
	defer m.locked(func() { delete(m.consumed, partition) })
	return m.read(session.Context(), partition, claim, func(message *sarama.ConsumerMessage) {
		m.locked(func() { m.consumed[partition], m.started[partition] = message, true })
		// Otherwise the mark waits for CommitPosition, as a commit of named offsets would carry every mark along.
		if m.config.Consumer.Offsets.AutoCommit.Enable || m.CommitEachPoll {
			session.MarkMessage(message, "")
		}
		if m.CommitEachPoll {
			session.Commit()
		}
	})
}

func move(session sarama.ConsumerGroupSession, to driver.Position) {
	// The first moves only backwards, and the second only forwards.
	session.ResetOffset(to.Topic, to.Partition, to.Offset, "")
	session.MarkOffset(to.Topic, to.Partition, to.Offset, "")
}

func (m *member) currentSession() (session sarama.ConsumerGroupSession, err error) {
	if m.locked(func() { session = m.session }); session == nil {
		err = errors.New("the member has no session to commit in, as its group is rebalancing")
	}
	return session, err
}

func (m *member) Commit(offsets []driver.Position) error {
	return m.commit(func(session sarama.ConsumerGroupSession) {
		for _, at := range offsets {
			move(session, at)
		}
	})
}

func (m *member) CommitPosition() error {
	m.Settle()
	return m.commit(func(session sarama.ConsumerGroupSession) {
		m.locked(func() {
			for _, message := range m.consumed {
				session.MarkMessage(message, "")
			}
		})
	})
}

func (m *member) commit(mark func(sarama.ConsumerGroupSession)) error {
	session, err := m.currentSession()
	if err != nil {
		return err
	}
	m.locked(func() { m.lastError = nil })
	mark(session)
	session.Commit()
	time.Sleep(commitErrorDelay)
	m.locked(func() { err = m.lastError })
	return err
}
