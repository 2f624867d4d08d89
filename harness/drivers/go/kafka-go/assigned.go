package main

import (
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"kmatrix/driver"
)

// assigned is a consumer without a group. Such a Reader reads one partition, so each has its own.
type assigned []*consumer

func assign(config kafka.ReaderConfig, subscription *driver.Subscription, events *driver.Events) (driver.Client, error) {
	var all assigned
	for _, partition := range subscription.Assign {
		config.Topic, config.Partition = partition.Topic, int(partition.Partition)
		reader, err := read(config, usage{}, subscription, events)
		if err != nil {
			return nil, driver.First(err, all.Close())
		}
		all = append(all, reader)
	}
	return all, nil
}

func (all assigned) Settle() {
	for _, reader := range all {
		reader.Settle()
	}
}

func (all assigned) Stall(length time.Duration) {
	for _, reader := range all {
		reader.Stall(length)
	}
}

// Close closes the readers side by side, as each waits for its fetch to end.
func (all assigned) Close() error {
	failures := make([]error, len(all))
	var closing sync.WaitGroup
	for i := range all {
		closing.Add(1)
		go func(i int) {
			defer closing.Done()
			failures[i] = all[i].Close()
		}(i)
	}
	closing.Wait()
	return driver.First(failures...)
}
