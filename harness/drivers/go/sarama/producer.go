package main

import (
	"errors"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

type producer struct {
	// A SyncProducer or an AsyncProducer.
	driver.Client
	// send returns when each message has its outcome.
	send func([]*sarama.ProducerMessage) error
}

// A message's Metadata.
type tag struct {
	index int
	named bool
}

func newProducer(request *driver.Request, events *driver.Events) (driver.Client, error) {
	if request.Settings.Has("Producer.Transaction.ID") {
		// Other libraries take these to go without saying.
		request.Settings.Default("Producer.Idempotent", "true")
		request.Settings.Default("Producer.RequiredAcks", "-1")
		request.Settings.Default("Net.MaxOpenRequests", "1")
	}
	config, err := newConfig(request, events, "Consumer.")
	if err != nil {
		return nil, err
	}
	config.Producer.Return.Successes, config.Producer.Return.Errors = true, true
	usual := config.Producer.Partitioner
	config.Producer.Partitioner = func(topic string) sarama.Partitioner { return namedOr{usual(topic)} }

	switch request.API {
	case "", "sync":
		client, err := sarama.NewSyncProducer(request.Brokers(), config)
		if err != nil {
			return nil, err
		}
		return &producer{client, client.SendMessages}, nil
	case "async":
		client, err := sarama.NewAsyncProducer(request.Brokers(), config)
		return &producer{client, func(messages []*sarama.ProducerMessage) error { return sendAsync(client, messages) }}, err
	default:
		return nil, driver.Unsupported("sarama has no %s producer", request.API)
	}
}

func sendAsync(client sarama.AsyncProducer, messages []*sarama.ProducerMessage) error {
	go func() {
		for _, message := range messages {
			client.Input() <- message
		}
	}()
	var failures sarama.ProducerErrors
	for range messages {
		select {
		case <-client.Successes():
		case failure := <-client.Errors():
			failures = append(failures, failure)
		}
	}
	if failures == nil {
		return nil
	}
	return failures
}

func (p *producer) Send(topic string, records []driver.Record) []driver.Result {
	messages := make([]*sarama.ProducerMessage, len(records))
	for i, record := range records {
		messages[i] = &sarama.ProducerMessage{
			Topic: topic, Key: encoder(record.Key), Value: encoder(record.Value), Timestamp: record.Time(),
			Metadata: tag{i, record.Partition != nil}, Offset: -1,
		}
		if record.Partition != nil {
			messages[i].Partition = *record.Partition
		}
		for _, header := range record.Headers {
			messages[i].Headers = append(messages[i].Headers, sarama.RecordHeader{Key: []byte(header.Name), Value: header.Value.Bytes()})
		}
	}
	err := p.send(messages)
	var failures sarama.ProducerErrors
	allFailed := err != nil && !errors.As(err, &failures)
	results := make([]driver.Result, len(messages))
	for i, message := range messages {
		if results[i] = driver.Sent(message.Partition, message.Offset); allFailed {
			results[i] = driver.Refused(err)
		}
	}
	for _, failure := range failures {
		results[failure.Msg.Metadata.(tag).index] = driver.Refused(failure.Err)
	}
	return results
}

func encoder(recipe *driver.Recipe) sarama.Encoder {
	if recipe == nil {
		return nil
	}
	return sarama.ByteEncoder(recipe.Bytes())
}

type transactional interface {
	BeginTxn() error
	CommitTxn() error
	AbortTxn() error
}

var errNoTransactions = driver.Unsupported("this version of sarama has no transactions")

func (p *producer) Begin() error {
	if client, ok := p.Client.(transactional); ok {
		return client.BeginTxn()
	}
	return errNoTransactions
}

func (p *producer) End(commit bool) error {
	client, ok := p.Client.(transactional)
	switch {
	case !ok:
		return errNoTransactions
	case commit:
		return client.CommitTxn()
	default:
		return client.AbortTxn()
	}
}

// namedOr leaves to the usual partitioner each message that names no partition.
type namedOr struct{ sarama.Partitioner }

func (p namedOr) Partition(message *sarama.ProducerMessage, count int32) (int32, error) {
	if message.Metadata.(tag).named {
		return message.Partition, nil
	}
	return p.Partitioner.Partition(message, count)
}

func (p namedOr) MessageRequiresConsistency(message *sarama.ProducerMessage) bool {
	if message.Metadata.(tag).named {
		return true
	}
	if usual, ok := p.Partitioner.(sarama.DynamicConsistencyPartitioner); ok {
		return usual.MessageRequiresConsistency(message)
	}
	return p.RequiresConsistency()
}
