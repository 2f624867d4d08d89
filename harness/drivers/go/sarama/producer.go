package main

import (
	"errors"
	"sync"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

// A producer has a SyncProducer or an AsyncProducer, never both.
type producer struct {
	brokers []string
	config  *sarama.Config
	sync    sarama.SyncProducer
	async   sarama.AsyncProducer
	// The goroutines that read the AsyncProducer's two channels.
	readers       sync.WaitGroup
	inTransaction bool
}

// A message's Metadata.
type tag struct {
	index  int
	named  bool
	report driver.Report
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

	p := &producer{brokers: request.Brokers(), config: config}
	switch request.API {
	case "", "sync":
		p.sync, err = sarama.NewSyncProducer(p.brokers, config)
	case "async":
		err = p.openAsync()
	default:
		err = driver.Unsupported("sarama has no %s producer", request.API)
	}
	return p, err
}

func (p *producer) openAsync() error {
	client, err := sarama.NewAsyncProducer(p.brokers, p.config)
	if err != nil {
		return err
	}
	p.async = client
	p.readers.Add(2)
	go func() {
		defer p.readers.Done()
		for message := range client.Successes() {
			report(message, driver.Sent(message.Partition, message.Offset))
		}
	}()
	go func() {
		defer p.readers.Done()
		for failure := range client.Errors() {
			report(failure.Msg, driver.Refused(failure.Err))
		}
	}()
	return nil
}

func report(message *sarama.ProducerMessage, result driver.Result) {
	tag := message.Metadata.(tag)
	tag.report(tag.index, result)
}

func (p *producer) Send(topic string, records []driver.Record) []driver.Result {
	if p.async != nil {
		return driver.Await(len(records), func(report driver.Report) { p.input(topic, records, report) })
	}
	messages := newMessages(topic, records, nil)
	if len(messages) == 1 {
		partition, offset, err := p.sync.SendMessage(messages[0])
		if err != nil {
			return []driver.Result{driver.Refused(err)}
		}
		return []driver.Result{driver.Sent(partition, offset)}
	}
	err := p.sync.SendMessages(messages)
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

// Enqueue replaces a SyncProducer, which always waits, with an AsyncProducer of the same config.
func (p *producer) Enqueue(topic string, records []driver.Record, report driver.Report) error {
	if p.async == nil {
		if p.inTransaction {
			return driver.Unsupported("in a transaction, sarama sends without waiting only with `api: async`")
		}
		if err := p.openAsync(); err != nil {
			return err
		}
		if err := p.sync.Close(); err != nil {
			return err
		}
		p.sync = nil
	}
	p.input(topic, records, report)
	return nil
}

func (p *producer) input(topic string, records []driver.Record, report driver.Report) {
	for _, message := range newMessages(topic, records, report) {
		p.async.Input() <- message
	}
}

func newMessages(topic string, records []driver.Record, report driver.Report) []*sarama.ProducerMessage {
	messages := make([]*sarama.ProducerMessage, len(records))
	for i, record := range records {
		messages[i] = &sarama.ProducerMessage{
			Topic: topic, Key: encoder(record.Key), Value: encoder(record.Value), Timestamp: record.Time(),
			Metadata: tag{i, record.Partition != nil, report}, Offset: -1,
		}
		if record.Partition != nil {
			messages[i].Partition = *record.Partition
		}
		for _, header := range record.Headers {
			messages[i].Headers = append(messages[i].Headers, sarama.RecordHeader{Key: []byte(header.Name), Value: header.Value.Bytes()})
		}
	}
	return messages
}

func encoder(recipe *driver.Recipe) sarama.Encoder {
	if recipe == nil {
		return nil
	}
	return sarama.ByteEncoder(recipe.Bytes())
}

func (p *producer) Close() error {
	if p.async == nil {
		return p.sync.Close()
	}
	// The AsyncProducer's Close would take the remaining outcomes from the channels itself.
	p.async.AsyncClose()
	p.readers.Wait()
	return nil
}
