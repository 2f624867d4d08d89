package main

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"kmatrix/driver"
)

type producer struct {
	client *kgo.Client
	// Without acknowledgements, old versions make offsets up.
	acknowledged bool
	// Whether the user set ManualFlushing. Otherwise a flush would cut the linger short, and hide a batch that is never sent.
	flushes bool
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
	client, err := kgo.NewClient(append(all, kgo.RecordPartitioner(namedOr{usual}))...)
	return &producer{client, settings.Text("RequiredAcks") != "NoAck", settings.Text("ManualFlushing") == "true"}, err
}

func (p *producer) Send(topic string, records []driver.Record) []driver.Result {
	results := make([]driver.Result, len(records))
	var pending sync.WaitGroup
	pending.Add(len(records))
	for i, record := range records {
		ctx := context.Background()
		if record.Partition != nil {
			ctx = context.WithValue(ctx, namedPartition{}, int(*record.Partition))
		}
		message := &kgo.Record{Topic: topic, Key: record.Key.Bytes(), Value: record.Value.Bytes(), Timestamp: record.Time(), Context: ctx}
		for _, header := range record.Headers {
			message.Headers = append(message.Headers, kgo.RecordHeader{Key: header.Name, Value: header.Value.Bytes()})
		}
		result := &results[i]
		p.client.Produce(ctx, message, func(sent *kgo.Record, err error) {
			defer pending.Done()
			switch {
			case err != nil:
				*result = driver.Refused(err)
			case p.acknowledged:
				*result = driver.Sent(sent.Partition, sent.Offset)
			default:
				*result = driver.Sent(sent.Partition, -1)
			}
		})
	}
	if p.flushes {
		// Each record's own outcome tells all that the flush could.
		_ = p.client.Flush(context.Background())
	}
	pending.Wait()
	return results
}

func (p *producer) Begin() error { return p.client.BeginTransaction() }

func (p *producer) End(commit bool) error {
	return p.client.EndTransaction(context.Background(), kgo.TransactionEndTry(commit))
}

func (p *producer) Close() error {
	p.client.Close()
	return nil
}
