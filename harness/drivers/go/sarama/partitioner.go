package main

import "github.com/IBM/sarama"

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
