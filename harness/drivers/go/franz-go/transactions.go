package main

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"kmatrix/driver"
)

// A sharedSession is the one client of a consumer and a producer. franz-go commits offsets in a transaction no other way.
type sharedSession struct {
	*kgo.GroupTransactSession
	consumer *consumer
	// Whether the open transaction is to carry the polled offsets. Polling rests meanwhile, so that they stay as they are.
	hasOffsets bool
}

// shareWithProducer opens the consumer's client with the options of both, and gives it to the producer in place of its own.
func (c *consumer) shareWithProducer(own []kgo.Opt) (err error) {
	if c.producer, err = driver.Find[*producer](c.Producer); err != nil {
		return err
	}
	p := c.producer
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.shared != nil {
		return driver.Unsupported("franz-go's transactions carry the offsets of one member only")
	}
	session, err := kgo.NewGroupTransactSession(append(slices.Clone(p.options), own...)...)
	if err != nil {
		return err
	}
	p.client.Close()
	c.client = session.Client()
	p.client, p.shared = c.client, &sharedSession{GroupTransactSession: session, consumer: c}
	c.Poller = driver.Poll(c.poll)
	return nil
}

// stopSharing gives the producer a client of its own again, after the consumer has closed the shared one.
func (p *producer) stopSharing() error {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.shared = nil; p.closed {
		return nil
	}
	client, err := kgo.NewClient(p.options...)
	if err == nil {
		p.client = client
	}
	return err
}

func (s *sharedSession) release() {
	if s.hasOffsets {
		s.hasOffsets = false
		s.consumer.Resume()
	}
}

func (p *producer) Begin() (err error) {
	client, shared := p.current()
	if shared == nil {
		return client.BeginTransaction()
	}
	// A session must not poll during Begin or End.
	shared.consumer.Between(func() { err = shared.Begin() })
	return err
}

// SendOffsets only notes the request, as the session's End sends whatever was polled.
func (p *producer) SendOffsets(consumer, _ string, offsets []driver.Position) error {
	_, shared := p.current()
	if shared == nil {
		return driver.Unsupported("franz-go needs %s to be opened with this producer", consumer)
	}
	if !shared.hasOffsets {
		shared.hasOffsets = true
		shared.consumer.Stop()
	}
	polled := shared.Client().UncommittedOffsets()
	for _, at := range offsets {
		if position, moved := polled[at.Topic][at.Partition]; moved && position.Offset != at.Offset {
			return driver.Unsupported("franz-go's transaction can carry only the polled offset %d, not %d", position.Offset, at.Offset)
		}
	}
	return nil
}

func (p *producer) End(commit bool) error {
	ctx, try := context.Background(), kgo.TransactionEndTry(commit)
	client, shared := p.current()
	if shared != nil && shared.hasOffsets {
		defer shared.release()
		committed, err := shared.End(ctx, try)
		if err == nil && commit && !committed {
			return errors.New("the GroupTransactSession aborted the transaction that it was to commit")
		}
		return err
	}
	// EndTransaction expects that no record is buffered.
	empty := client.AbortBufferedRecords
	if commit {
		empty = client.Flush
	}
	if err := empty(ctx); err != nil {
		return err
	}
	return client.EndTransaction(ctx, try)
}
