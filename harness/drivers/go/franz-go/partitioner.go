package main

import (
	"context"
	"errors"
	"net"

	"github.com/twmb/franz-go/pkg/kgo"
)

// defaultPartitioner asks a client that can connect to nothing.
func defaultPartitioner() kgo.Partitioner {
	refuse := func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
	if client, err := kgo.NewClient(kgo.Dialer(refuse)); err == nil {
		defer client.Close()
		if client, ok := any(client).(interface{ OptValue(any) any }); ok {
			return client.OptValue(kgo.RecordPartitioner).(kgo.Partitioner)
		}
	}
	// The default of the versions that cannot be asked.
	return kgo.UniformBytesPartitioner(64<<10, true, true, nil)
}

// The key of a record's context, where the record names its partition.
type namedPartition struct{}

// namedOr leaves to the usual partitioner each record that names no partition.
type namedOr struct{ usual kgo.Partitioner }

func (p namedOr) ForTopic(topic string) kgo.TopicPartitioner {
	usual := p.usual.ForTopic(topic)
	if hook, ok := usual.(kgo.TopicPartitionerOnNewBatch); ok {
		return struct {
			topicPartitioner
			kgo.TopicPartitionerOnNewBatch
		}{topicPartitioner{usual}, hook}
	}
	return topicPartitioner{usual}
}

type topicPartitioner struct{ kgo.TopicPartitioner }

func (p topicPartitioner) RequiresConsistency(record *kgo.Record) bool {
	return record.Context.Value(namedPartition{}) != nil || p.TopicPartitioner.RequiresConsistency(record)
}

// The client calls this in place of Partition.
func (p topicPartitioner) PartitionByBackup(record *kgo.Record, count int, backups kgo.TopicBackupIter) int {
	if partition, named := record.Context.Value(namedPartition{}).(int); named {
		return partition
	}
	if usual, ok := p.TopicPartitioner.(kgo.TopicBackupPartitioner); ok {
		return usual.PartitionByBackup(record, count, backups)
	}
	return p.Partition(record, count)
}
