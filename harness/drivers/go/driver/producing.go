package driver

import (
	"slices"
	"sync"
	"time"
)

// The time that delivery callbacks which are already due get to run, after a flush or a close.
const callbackGrace = 100 * time.Millisecond

// Report takes the outcome of the record with this index, from any goroutine.
type Report func(index int, result Result)

type (
	sender interface {
		// Send may be called from several goroutines at once.
		Send(topic string, records []Record) []Result
	}
	enqueuer interface {
		Enqueue(topic string, records []Record, report Report) error
	}
	flusher    interface{ Flush() error }
	transactor interface {
		Begin() error
		End(commit bool) error
	}
	offsetSender interface {
		SendOffsets(consumer, group string, offsets []Position) error
	}
)

func (s *session) produce(r *Request, body object) error {
	switch r.Op {
	case "send":
		return with(s, func(client sender) error {
			body["results"] = send(client, r)
			return nil
		})
	case "send-many":
		return with(s, func(client sender) error { return sendMany(client, r) })
	case "enqueue":
		return with(s, func(client enqueuer) error {
			batch := newOutcomes(len(r.Records))
			err := client.Enqueue(r.Topic, r.Records, batch.report)
			if err == nil {
				s.enqueued = append(s.enqueued, batch)
			}
			return err
		})
	case "flush":
		return with(s, func(client flusher) error {
			err := client.Flush()
			body["results"] = s.takeEnqueued()
			return err
		})
	case "begin":
		return with(s, transactor.Begin)
	case "end":
		return with(s, func(client transactor) error { return client.End(r.Commit) })
	case "send-offsets":
		return with(s, func(client offsetSender) error { return client.SendOffsets(r.Consumer, r.Group, r.Offsets) })
	}
	return errNoVerb
}

func send(client sender, r *Request) []Result {
	if r.Threads <= 1 {
		return client.Send(r.Topic, r.Records)
	}
	shares := make([][]Record, min(r.Threads, len(r.Records)))
	for i, record := range r.Records {
		shares[i%r.Threads] = append(shares[i%r.Threads], record)
	}
	results := make([]Result, len(r.Records))
	var threads sync.WaitGroup
	for thread := range shares {
		threads.Add(1)
		go func(thread int) {
			defer threads.Done()
			for i, result := range client.Send(r.Topic, shares[thread]) {
				results[i*r.Threads+thread] = result
			}
		}(thread)
	}
	threads.Wait()
	return results
}

func sendMany(client sender, r *Request) error {
	for _, recipe := range []*Recipe{r.Key, r.Value} {
		if recipe != nil {
			recipe.made = recipe.Bytes()
		}
	}
	records := make([]Record, r.Count)
	for i := range records {
		records[i] = Record{Key: r.Key, Value: r.Value}
	}
	for _, result := range client.Send(r.Topic, records) {
		if result.Error != nil {
			return result.Error
		}
	}
	return nil
}

func (s *session) takeEnqueued() []Result {
	if len(s.enqueued) > 0 {
		time.Sleep(callbackGrace)
	}
	results := []Result{}
	for _, batch := range s.enqueued {
		results = append(results, batch.soFar()...)
	}
	s.enqueued = nil
	return results
}

// Await calls handOver, and returns once each of that many records has been reported.
func Await(count int, handOver func(Report)) []Result {
	batch := newOutcomes(count)
	handOver(batch.report)
	batch.unreported.Wait()
	return batch.soFar()
}

// outcomes holds the first report on each record of one request, and counts the reports.
type outcomes struct {
	lock       sync.Mutex
	results    []Result
	reports    []int
	unreported sync.WaitGroup
}

func newOutcomes(count int) *outcomes {
	batch := &outcomes{results: make([]Result, count), reports: make([]int, count)}
	batch.unreported.Add(count)
	return batch
}

func (o *outcomes) report(index int, result Result) {
	o.lock.Lock()
	defer o.lock.Unlock()
	if o.reports[index]++; o.reports[index] == 1 {
		o.results[index] = result
		o.unreported.Done()
	}
}

func (o *outcomes) soFar() []Result {
	o.lock.Lock()
	defer o.lock.Unlock()
	results := slices.Clone(o.results)
	for i, count := range o.reports {
		if count != 1 {
			results[i].Reports = Pointer(count)
		}
	}
	return results
}
