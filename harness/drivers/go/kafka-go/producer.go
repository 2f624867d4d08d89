package main

import (
	"context"
	"errors"
	"sync"

	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

type producer struct {
	writer    *kafka.Writer
	transport *kafka.Transport
	// Of the send under way. The writer ignores a message's HighWaterMark, so that holds its index here.
	results []driver.Result
	// The messages that an Async writer has accepted and not completed.
	pending sync.WaitGroup
	// The user's, or nil for the library's default.
	balancer kafka.Balancer
}

func newProducer(request *driver.Request, events *driver.Events) (_ driver.Client, err error) {
	transport := &kafka.Transport{ClientID: request.Client, Dial: kafka.DefaultTransport.(*kafka.Transport).Dial}
	if transport.TLS, err = request.Security.TLS.Config(); err != nil {
		return nil, err
	}
	if transport.SASL, err = mechanismFor(request.Security.SASL); err != nil {
		return nil, err
	}
	writer := &kafka.Writer{Addr: kafka.TCP(request.Brokers()...), Transport: transport, ErrorLogger: errorLogger(events)}
	if err := configure(request, []any{writer, transport}, &kafka.ReaderConfig{}, &kafka.Dialer{}, &usage{}); err != nil {
		return nil, err
	}
	p := &producer{writer: writer, transport: transport, balancer: writer.Balancer}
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
	p.results[message.HighWaterMark] = result
	if p.writer.Async {
		p.pending.Done()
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
	p.results = make([]driver.Result, len(records))
	messages := make([]kafka.Message, len(records))
	p.writer.Balancer = p.balancer
	for i, record := range records {
		messages[i] = kafka.Message{
			Topic: topic, Key: record.Key.Bytes(), Value: record.Value.Bytes(), Time: record.Time(),
			Partition: -1, Offset: -1, HighWaterMark: int64(i),
		}
		if record.Partition != nil {
			messages[i].Partition = int(*record.Partition)
			p.writer.Balancer = namedOr(p.balancer)
		}
		for _, header := range record.Headers {
			messages[i].Headers = append(messages[i].Headers, kafka.Header{Key: header.Name, Value: header.Value.Bytes()})
		}
	}
	if p.writer.Async {
		p.pending.Add(len(messages))
	}
	p.write(messages)
	p.pending.Wait()
	return p.results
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
