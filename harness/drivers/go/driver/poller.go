package driver

import (
	"context"
	"time"
)

// Poller is an application's polling loop, which a request can interrupt between two polls.
type Poller struct {
	poll    func(context.Context) (goOn bool)
	stop    func()
	stalled time.Time
	gaveUp  bool
}

// Poll calls poll until it returns false. It must return soon after its context ends.
func Poll(poll func(context.Context) (goOn bool)) *Poller {
	poller := &Poller{poll: poll}
	poller.Resume()
	return poller
}

// Stop returns once no poll is under way.
func (p *Poller) Stop() { p.stop() }

// Resume goes on after Stop.
func (p *Poller) Resume() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	p.stop = func() { cancel(); <-done }
	go func() {
		defer close(done)
		SleepUntil(ctx, p.stalled)
		for ctx.Err() == nil && !p.gaveUp {
			p.gaveUp = !p.poll(ctx)
		}
	}()
}

// Stall leaves off polling for a while.
func (p *Poller) Stall(length time.Duration) {
	p.Stop()
	p.stalled = time.Now().Add(length)
	p.Resume()
}

// SleepUntil returns at that time, or when the context ends.
func SleepUntil(ctx context.Context, end time.Time) {
	if left := time.Until(end); left > 0 {
		select {
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}
