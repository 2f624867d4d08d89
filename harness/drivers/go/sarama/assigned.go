package main

import (
	"context"
	"errors"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

// assign reads the subscription's partitions without a group, each through a PartitionConsumer.
func (c *consumer) assign(brokers []string, config *sarama.Config) error {
	client, err := sarama.NewConsumer(brokers, config)
	if err != nil {
		return err
	}
	c.client = client
	for _, partition := range c.Assign {
		from, err := client.ConsumePartition(partition.Topic, partition.Partition, c.Start(partition, sarama.OffsetOldest))
		if err != nil {
			return driver.First(err, c.Close())
		}
		c.follow(partition, from)
	}
	c.events.Assigned(driver.ByTopic[int32](c.Assign))
	return nil
}

func (c *consumer) follow(partition driver.TopicPartition, from sarama.PartitionConsumer) {
	context.AfterFunc(c.running, from.AsyncClose)
	c.spawn(func() {
		for err := range from.Errors() {
			c.events.Error(err, false)
		}
	})
	c.spawn(func() {
		err := c.read(c.running, partition, from, func(*sarama.ConsumerMessage) {})
		if err == nil && c.running.Err() == nil {
			err = errors.New("the PartitionConsumer closed its channel of messages")
		}
		c.events.Error(err, true)
		// After AsyncClose, both channels have to be read until they close.
		for range from.Messages() {
		}
	})
}
