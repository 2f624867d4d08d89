package main

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"kmatrix/driver"
)

type producer struct {
	options []kgo.Opt
	// Without acknowledgements, old versions make offsets up.
	acknowledged bool
	// Whether the user set ManualFlushing. Otherwise a flush would cut the linger short, and hide a batch that is never sent.
	flushes bool

	// A consumer's requests change the rest too.
	lock   sync.Mutex
	client *kgo.Client
	// Set while the client is that of a consumer whose offsets go into the transactions.
	shared *sharedSession
	closed bool
}

func newProducer(request *driver.Request, events *driver.Events) (driver.Client, error) {
	settings := request.Settings
	usual := defaultPartitioner()
	if err := settings.Take("RecordPartitioner", &usual); err != nil {
		return nil, err
	}
	const inFlight = "MaxProduceRequestsInflightPerBroker"
	if settings.Has(inFlight) && settings.Text("DisableIdempotentWrite") != "true" {
		if settings.Text(inFlight) != "5" {
			return nil, driver.Unsupported("with idempotence, franz-go takes no %s: it allows 5 requests in flight", inFlight)
		}
		delete(settings, inFlight)
	}
	// Before 1.19, which also brought WithPools, this counts tries, and with none no record is ever sent.
	if settings.Text("RecordRetries") == "0" && driver.Exports["WithPools"] == nil {
		delete(settings, "RecordRetries")
		settings.Default("RecordRetries", "1")
	}
	all, err := options(request, events, "ConsumerOpt", "GroupOpt")
	if err != nil {
		return nil, err
	}
	p := &producer{
		options:      append(all, kgo.RecordPartitioner(namedOr{usual})),
		acknowledged: settings.Text("RequiredAcks") != "NoAck", flushes: settings.Text("ManualFlushing") == "true",
	}
	p.client, err = kgo.NewClient(p.options...)
	return p, err
}

func (p *producer) current() (*kgo.Client, *sharedSession) {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.client, p.shared
}

func (p *producer) Send(topic string, records []driver.Record) []driver.Result {
	return driver.Await(len(records), func(report driver.Report) {
		p.produce(topic, records, report)
		if p.flushes {
			// Each record's own outcome tells all that the flush could.
			_ = p.Flush()
		}
	})
}

func (p *producer) Enqueue(topic string, records []driver.Record, report driver.Report) error {
	p.produce(topic, records, report)
	return nil
}

func (p *producer) produce(topic string, records []driver.Record, report driver.Report) {
	client, _ := p.current()
	for i, record := range records {
		ctx := context.Background()
		if record.Partition != nil {
			ctx = context.WithValue(ctx, namedPartition{}, int(*record.Partition))
		}
		message := &kgo.Record{Topic: topic, Key: record.Key.Bytes(), Value: record.Value.Bytes(), Timestamp: record.Time(), Context: ctx}
		for _, header := range record.Headers {
			message.Headers = append(message.Headers, kgo.RecordHeader{Key: header.Name, Value: header.Value.Bytes()})
		}
		index := i
		client.Produce(ctx, message, func(sent *kgo.Record, err error) {
			switch {
			case err != nil:
				report(index, driver.Refused(err))
			case p.acknowledged:
				report(index, driver.Sent(sent.Partition, sent.Offset))
			default:
				report(index, driver.Sent(sent.Partition, -1))
			}
		})
	}
}

func (p *producer) Flush() error {
	client, _ := p.current()
	return client.Flush(context.Background())
}

// Close flushes first, as the client's Close fails the records that it still holds.
func (p *producer) Close() error {
	err := p.Flush()
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.closed = true; p.shared == nil {
		p.client.Close()
	} else {
		p.shared.release()
	}
	return err
}
