package driver

import (
	"context"
	"sync"
	"time"
)

// Poller is an application's polling loop, which a request can interrupt between two polls.
type Poller struct {
	poll    func(context.Context) (goOn bool)
	stalled time.Time
	gaveUp  bool

	lock sync.Mutex
	stop func()
	// The calls of Stop that no Resume has matched. A producer's transaction may hold the loop too.
	holds int
}

// Poll calls poll until it returns false. It must return soon after its context ends.
func Poll(poll func(context.Context) (goOn bool)) *Poller {
	poller := &Poller{poll: poll, holds: 1}
	poller.Resume()
	return poller
}

// Stop returns once no poll is under way.
func (p *Poller) Stop() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.holds++
	p.stop()
}

// Resume goes on after Stop.
func (p *Poller) Resume() {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.holds--; p.holds > 0 {
		return
	}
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

// Between does something between two polls.
func (p *Poller) Between(action func()) {
	p.Stop()
	defer p.Resume()
	action()
}

// Settle returns once the records of the current poll are reported.
func (p *Poller) Settle() { p.Between(func() {}) }

// Stall leaves off polling for a while.
func (p *Poller) Stall(length time.Duration) {
	p.Between(func() { p.stalled = time.Now().Add(length) })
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
