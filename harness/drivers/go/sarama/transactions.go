package main

import (
	"reflect"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

// call calls a method that both kinds of producer have, in the versions with transactions.
func (p *producer) call(method string, arguments ...any) error {
	var client any = p.sync
	if p.async != nil {
		client = p.async
	}
	_, err := driver.Call(client, method, arguments...)
	return err
}

func (p *producer) Begin() error {
	p.inTransaction = true
	return p.call("BeginTxn")
}

func (p *producer) End(commit bool) error {
	method := "AbortTxn"
	if commit {
		method = "CommitTxn"
	}
	err := p.call(method)
	p.inTransaction = err != nil
	return err
}

func (p *producer) SendOffsets(consumer, group string, positions []driver.Position) error {
	offsets := driver.PositionsByTopic(positions, func(at driver.Position) map[string]any {
		return map[string]any{"Partition": at.Partition, "Offset": at.Offset, "LeaderEpoch": -1}
	})
	fromSession := driver.Exports["NewConsumerGroupMetadataFromSession"]
	if fromSession == nil {
		return p.call("AddOffsetsToTxn", offsets, group)
	}
	member, err := driver.Find[*member](consumer)
	if err != nil {
		return err
	}
	session, err := member.currentSession()
	if err != nil {
		return err
	}
	metadata := reflect.ValueOf(fromSession).Call([]reflect.Value{
		reflect.ValueOf(session), reflect.ValueOf(group), reflect.ValueOf(instanceID(member.config)),
	})
	return p.call("AddOffsetsToTxnWithGroupMetadata", offsets, metadata[0].Interface())
}

func instanceID(config *sarama.Config) *string {
	if id := driver.Field("Consumer.Group.InstanceId", config).String(); id != "" {
		return &id
	}
	return nil
}
