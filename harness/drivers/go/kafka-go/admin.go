package main

import (
	"context"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"kmatrix/driver"
)

type admin struct {
	client    *kafka.Client
	transport *kafka.Transport
}

var _ driver.Admin = admin{}

var background = context.Background()

func newAdmin(request *driver.Request, _ *driver.Events) (driver.Client, error) {
	transport, err := newTransport(request)
	if err == nil {
		err = configure(request, []any{transport}, &kafka.Writer{}, &kafka.ReaderConfig{}, &kafka.Dialer{}, &usage{})
	}
	return admin{&kafka.Client{Addr: kafka.TCP(request.Brokers()...), Transport: transport}, transport}, err
}

func (a admin) Close() error {
	a.transport.CloseIdleConnections()
	return nil
}

func (a admin) CreateTopic(name string, partitions int32, replicas int16, config map[string]string) error {
	topic := kafka.TopicConfig{Topic: name, NumPartitions: int(partitions), ReplicationFactor: int(replicas)}
	for name, value := range config {
		topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: name, ConfigValue: value})
	}
	response, err := a.client.CreateTopics(background, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
	if err != nil {
		return err
	}
	return response.Errors[name]
}

func (a admin) ListTopics() (names []string, _ error) {
	response, err := a.client.Metadata(background, &kafka.MetadataRequest{})
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		names = append(names, topic.Name)
	}
	return names, nil
}

func (a admin) DescribeTopic(name string) (partitions []driver.Replicas, _ error) {
	response, err := a.client.Metadata(background, &kafka.MetadataRequest{Topics: []string{name}})
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		err = driver.First(err, topic.Error)
		for _, each := range topic.Partitions {
			err = driver.First(err, each.Error)
			partition := driver.Replicas{Partition: int32(each.ID), Leader: int32(each.Leader.ID), Nodes: []int32{}}
			for _, replica := range each.Replicas {
				partition.Nodes = append(partition.Nodes, int32(replica.ID))
			}
			partitions = append(partitions, partition)
		}
	}
	return partitions, err
}

func (a admin) AddPartitions(topic string, total int32) error {
	request := &kafka.CreatePartitionsRequest{Topics: []kafka.TopicPartitionsConfig{{Name: topic, Count: total}}}
	response, err := a.client.CreatePartitions(background, request)
	if err != nil {
		return err
	}
	return response.Errors[topic]
}

func (a admin) DeleteTopic(topic string) error {
	response, err := a.client.DeleteTopics(background, &kafka.DeleteTopicsRequest{Topics: []string{topic}})
	if err != nil {
		return err
	}
	return response.Errors[topic]
}

func (a admin) DescribeConfig(topic string) (map[string]*string, error) {
	resources := []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic}}
	response, err := a.client.DescribeConfigs(background, &kafka.DescribeConfigsRequest{Resources: resources})
	if err != nil {
		return nil, err
	}
	config := map[string]*string{}
	for _, resource := range response.Resources {
		err = driver.First(err, resource.Error)
		for _, entry := range resource.ConfigEntries {
			config[entry.ConfigName] = driver.Pointer(entry.ConfigValue)
		}
	}
	return config, err
}

func (a admin) AlterConfig(topic string, config map[string]string) (incremental bool, _ error) {
	versions, err := a.client.ApiVersions(background, &kafka.ApiVersionsRequest{})
	if err != nil {
		return false, err
	}
	for _, api := range versions.ApiKeys {
		if api.ApiKey == int(protocol.IncrementalAlterConfigs) {
			return true, a.changeConfig(topic, config)
		}
	}
	return false, driver.First(versions.Error, a.replaceConfig(topic, config))
}

func (a admin) changeConfig(topic string, config map[string]string) error {
	resource := kafka.IncrementalAlterConfigsRequestResource{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic}
	for name, value := range config {
		change := kafka.IncrementalAlterConfigsRequestConfig{Name: name, Value: value, ConfigOperation: kafka.ConfigOperationSet}
		resource.Configs = append(resource.Configs, change)
	}
	request := &kafka.IncrementalAlterConfigsRequest{Resources: []kafka.IncrementalAlterConfigsRequestResource{resource}}
	response, err := a.client.IncrementalAlterConfigs(background, request)
	if err != nil {
		return err
	}
	for _, result := range response.Resources {
		err = driver.First(err, result.Error)
	}
	return err
}

func (a admin) replaceConfig(topic string, config map[string]string) error {
	resource := kafka.AlterConfigRequestResource{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic}
	for name, value := range config {
		resource.Configs = append(resource.Configs, kafka.AlterConfigRequestConfig{Name: name, Value: value})
	}
	response, err := a.client.AlterConfigs(background, &kafka.AlterConfigsRequest{Resources: []kafka.AlterConfigRequestResource{resource}})
	if err != nil {
		return err
	}
	for _, failure := range response.Errors {
		err = driver.First(err, failure)
	}
	return err
}

func (a admin) ListOffsets(partitions []driver.TopicPartition) (offsets []driver.Offsets, _ error) {
	topics := map[string][]kafka.OffsetRequest{}
	for _, each := range partitions {
		index := int(each.Partition)
		topics[each.Topic] = append(topics[each.Topic], kafka.FirstOffsetOf(index), kafka.LastOffsetOf(index))
	}
	response, err := a.client.ListOffsets(background, &kafka.ListOffsetsRequest{Topics: topics})
	if err != nil {
		return nil, err
	}
	for topic, listed := range response.Topics {
		for _, each := range listed {
			err = driver.First(err, each.Error)
			offsets = append(offsets, driver.Offsets{
				TopicPartition: driver.TopicPartition{Topic: topic, Partition: int32(each.Partition)},
				Start:          driver.Pointer(each.FirstOffset), End: driver.Pointer(each.LastOffset),
			})
		}
	}
	return offsets, err
}

func (admin) DeleteRecords([]driver.Position) error {
	return driver.Unsupported("kafka-go has no call to delete records")
}
