package main

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

// The writer ignores a message's HighWaterMark. So that holds the number of its call, above this many bits of its index.
const indexBits = 32

type producer struct {
	writer    *kafka.Writer
	transport *kafka.Transport
	// The user's, or nil for the library's default.
	balancer kafka.Balancer

	lock  sync.Mutex
	calls int64
	// Where the outcomes of each unfinished call go. An enqueue stays here, so that a second report is seen.
	reports map[int64]driver.Report
	// Whether the writer's balancer is namedOr.
	naming bool
}

func newProducer(request *driver.Request, events *driver.Events) (driver.Client, error) {
	transport, err := newTransport(request)
	if err != nil {
		return nil, err
	}
	writer := &kafka.Writer{Addr: kafka.TCP(request.Brokers()...), Transport: transport, ErrorLogger: errorLogger(events)}
	if err := configure(request, []any{writer, transport}, &kafka.ReaderConfig{}, &kafka.Dialer{}, &usage{}); err != nil {
		return nil, err
	}
	p := &producer{writer: writer, transport: transport, balancer: writer.Balancer, reports: map[int64]driver.Report{}}
	writer.Completion = func(messages []kafka.Message, err error) {
		for _, message := range messages {
			if err != nil {
				p.settle(message, driver.Refused(err))
			} else {
				p.settle(message, driver.Sent(int32(message.Partition), message.Offset))
			}
		}
	}
	return p, nil
}

func (p *producer) settle(message kafka.Message, result driver.Result) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if report := p.reports[message.HighWaterMark>>indexBits]; report != nil {
		report(int(message.HighWaterMark&(1<<indexBits-1)), result)
	}
}

// namedOr leaves to the usual balancer each message that names no partition.
func namedOr(usual kafka.Balancer) kafka.Balancer {
	if usual == nil {
		usual = &kafka.RoundRobin{}
	}
	return kafka.BalancerFunc(func(message kafka.Message, partitions ...int) int {
		if message.Partition >= 0 {
			return message.Partition
		}
		return usual.Balance(message, partitions...)
	})
}

func (p *producer) Send(topic string, records []driver.Record) []driver.Result {
	var call int64
	results := driver.Await(len(records), func(report driver.Report) {
		call = p.begin(records, report)
		p.write(newMessages(call, topic, records))
	})
	p.lock.Lock()
	defer p.lock.Unlock()
	delete(p.reports, call)
	return results
}

// Enqueue makes the writer Async for the rest of its life.
func (p *producer) Enqueue(topic string, records []driver.Record, report driver.Report) error {
	p.writer.Async = true
	p.write(newMessages(p.begin(records, report), topic, records))
	return nil
}

// begin numbers a call. The writer keeps its own balancer unless some unfinished call names a partition.
func (p *producer) begin(records []driver.Record, report driver.Report) (call int64) {
	named := slices.ContainsFunc(records, func(record driver.Record) bool { return record.Partition != nil })
	p.lock.Lock()
	defer p.lock.Unlock()
	if named && !p.naming {
		p.writer.Balancer, p.naming = namedOr(p.balancer), true
	} else if !named && len(p.reports) == 0 {
		p.writer.Balancer, p.naming = p.balancer, false
	}
	p.calls++
	p.reports[p.calls] = report
	return p.calls
}

func newMessages(call int64, topic string, records []driver.Record) []kafka.Message {
	messages := make([]kafka.Message, len(records))
	for i, record := range records {
		messages[i] = kafka.Message{
			Topic: topic, Key: record.Key.Bytes(), Value: record.Value.Bytes(), Time: record.Time(),
			Partition: -1, Offset: -1, HighWaterMark: call<<indexBits | int64(i),
		}
		if record.Partition != nil {
			messages[i].Partition = int(*record.Partition)
		}
		for _, header := range record.Headers {
			messages[i].Headers = append(messages[i].Headers, kafka.Header{Key: header.Name, Value: header.Value.Bytes()})
		}
	}
	return messages
}

func (p *producer) write(messages []kafka.Message) {
	err := p.writer.WriteMessages(context.Background(), messages...)
	var tooLarge kafka.MessageTooLargeError
	switch {
	case err == nil || errors.As(err, &kafka.WriteErrors{}):
		// Completion sees every message.
	case errors.As(err, &tooLarge):
		p.settle(tooLarge.Message, driver.Refused(err))
		p.write(tooLarge.Remaining)
	default:
		for _, message := range messages {
			p.settle(message, driver.Refused(err))
		}
	}
}

func (p *producer) Close() error {
	// A writer closes only a transport of its own making.
	defer p.transport.CloseIdleConnections()
	return p.writer.Close()
}
