package main

import (
	"context"
	"errors"

	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

type producer struct {
	writer    *kafka.Writer
	transport *kafka.Transport
	// Of the send under way. The writer ignores a message's HighWaterMark, so that holds its index here.
	results []driver.Result
}

func newProducer(request *driver.Request, events *driver.Events) (_ driver.Client, err error) {
	transport := &kafka.Transport{ClientID: request.Client, Dial: kafka.DefaultTransport.(*kafka.Transport).Dial}
	if transport.TLS, err = request.Security.TLS.Config(); err != nil {
		return nil, err
	}
	if transport.SASL, err = mechanismFor(request.Security.SASL); err != nil {
		return nil, err
	}
	// RoundRobin is what a writer without a balancer uses.
	writer := &kafka.Writer{
		Addr: kafka.TCP(request.Brokers()...), Transport: transport, Balancer: &kafka.RoundRobin{}, ErrorLogger: errorLogger(events),
	}
	if err := configure(request.Settings, []any{writer, transport}, &kafka.ReaderConfig{}, &kafka.Dialer{}, &usage{}); err != nil {
		return nil, err
	}
	if writer.Async {
		return nil, driver.Unsupported("the driver does not use kafka-go's Async writer")
	}
	usual := writer.Balancer
	writer.Balancer = kafka.BalancerFunc(func(message kafka.Message, partitions ...int) int {
		if message.Partition >= 0 {
			return message.Partition
		}
		return usual.Balance(message, partitions...)
	})
	p := &producer{writer: writer, transport: transport}
	writer.Completion = func(messages []kafka.Message, err error) {
		for _, message := range messages {
			if err != nil {
				p.results[message.HighWaterMark] = driver.Refused(err)
			} else {
				p.results[message.HighWaterMark] = driver.Sent(int32(message.Partition), message.Offset)
			}
		}
	}
	return p, nil
}

func (p *producer) Send(topic string, records []driver.Record) []driver.Result {
	p.results = make([]driver.Result, len(records))
	messages := make([]kafka.Message, len(records))
	for i, record := range records {
		messages[i] = kafka.Message{
			Topic: topic, Key: record.Key.Bytes(), Value: record.Value.Bytes(), Time: record.Time(),
			Partition: -1, Offset: -1, HighWaterMark: int64(i),
		}
		if record.Partition != nil {
			messages[i].Partition = int(*record.Partition)
		}
		for _, header := range record.Headers {
			messages[i].Headers = append(messages[i].Headers, kafka.Header{Key: header.Name, Value: header.Value.Bytes()})
		}
	}
	p.write(messages)
	return p.results
}

func (p *producer) write(messages []kafka.Message) {
	err := p.writer.WriteMessages(context.Background(), messages...)
	var tooLarge kafka.MessageTooLargeError
	switch {
	case err == nil || errors.As(err, &kafka.WriteErrors{}):
		// Completion has seen every message.
	case errors.As(err, &tooLarge):
		p.results[tooLarge.Message.HighWaterMark] = driver.Refused(err)
		p.write(tooLarge.Remaining)
	default:
		for _, message := range messages {
			p.results[message.HighWaterMark] = driver.Refused(err)
		}
	}
}

func (p *producer) Close() error {
	// A writer closes only a transport of its own making.
	defer p.transport.CloseIdleConnections()
	return p.writer.Close()
}
