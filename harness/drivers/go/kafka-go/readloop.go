package main

import (
	"context"
	"time"

	"github.com/segmentio/kafka-go"
)

// How long an interrupted poll waits for a ReadMessage that may be about to return.
const readGrace = 100 * time.Millisecond

// A readLoop lets a poll end without cancelling ReadMessage, which would drop a message that it is committing.
type readLoop struct {
	reader *kafka.Reader
	open   context.Context
	cancel func()
	// The outcome of the call that is under way, or nil if none is.
	pending chan readOutcome
}

type readOutcome struct {
	message kafka.Message
	err     error
}

func newReadLoop(reader *kafka.Reader) *readLoop {
	open, cancel := context.WithCancel(context.Background())
	return &readLoop{reader: reader, open: open, cancel: cancel}
}

// next gives one message, or none if ctx ends first.
func (l *readLoop) next(ctx context.Context) ([]kafka.Message, error) {
	if l.pending == nil {
		l.pending = make(chan readOutcome, 1)
		go func(pending chan<- readOutcome) {
			message, err := l.reader.ReadMessage(l.open)
			pending <- readOutcome{message, err}
		}(l.pending)
	}
	var outcome readOutcome
	select {
	case outcome = <-l.pending:
	case <-ctx.Done():
		select {
		case outcome = <-l.pending:
		case <-time.After(readGrace):
			return nil, nil
		}
	}
	if l.pending = nil; outcome.err != nil {
		return nil, outcome.err
	}
	return []kafka.Message{outcome.message}, nil
}
