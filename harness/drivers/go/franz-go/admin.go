package main

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kmatrix/driver"
)

// admin gives the client kmsg's requests to route. The module kadm would raise the version of franz-go under test.
type admin struct{ client *kgo.Client }

var _ driver.Admin = admin{}

func newAdmin(request *driver.Request, events *driver.Events) (driver.Client, error) {
	all, err := options(request, events, "ProducerOpt", "ConsumerOpt", "GroupOpt")
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(all...)
	return admin{client}, err
}

func (a admin) Close() error {
	a.client.Close()
	return nil
}

// ask sends a request, and gives read the response and a function that takes each error code in it.
func ask[Response kmsg.Response](a admin, request kmsg.Request, read func(Response, check)) error {
	response, err := a.client.Request(context.Background(), request)
	if err != nil {
		return err
	}
	read(response.(Response), func(code int16, message *string) {
		failure := kerr.ErrorForCode(code)
		if failure != nil && message != nil {
			failure = fmt.Errorf("%w (%s)", failure, *message)
		}
		err = driver.First(err, failure)
	})
	return err
}

type check = func(code int16, message *string)

func (a admin) CreateTopic(name string, partitions int32, replicas int16, config map[string]string) error {
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, partitions, replicas
	for name, value := range config {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: driver.Pointer(value)})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	return ask(a, request, func(response *kmsg.CreateTopicsResponse, check check) {
		for _, topic := range response.Topics {
			check(topic.ErrorCode, topic.ErrorMessage)
		}
	})
}

func (a admin) ListTopics() (names []string, err error) {
	err = ask(a, kmsg.NewPtrMetadataRequest(), func(response *kmsg.MetadataResponse, _ check) {
		for _, topic := range response.Topics {
			if topic.Topic != nil {
				names = append(names, *topic.Topic)
			}
		}
	})
	return names, err
}

func (a admin) metadata(name string) (described kmsg.MetadataResponseTopic, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &name}}
	err = ask(a, request, func(response *kmsg.MetadataResponse, check check) {
		for _, described = range response.Topics {
			check(described.ErrorCode, nil)
		}
	})
	return described, err
}

func (a admin) DescribeTopic(name string) (partitions []driver.Replicas, _ error) {
	topic, err := a.metadata(name)
	for _, each := range topic.Partitions {
		err = driver.First(err, kerr.ErrorForCode(each.ErrorCode))
		partitions = append(partitions, driver.Replicas{Partition: each.Partition, Leader: each.Leader, Nodes: each.Replicas})
	}
	return partitions, err
}

func (a admin) AddPartitions(name string, total int32) error {
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: name, Count: total}}
	return ask(a, request, func(response *kmsg.CreatePartitionsResponse, check check) {
		for _, topic := range response.Topics {
			check(topic.ErrorCode, topic.ErrorMessage)
		}
	})
}

func (a admin) DeleteTopic(name string) error {
	request := kmsg.NewPtrDeleteTopicsRequest()
	// Each version of the request has one of these fields.
	request.TopicNames, request.Topics = []string{name}, []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	return ask(a, request, func(response *kmsg.DeleteTopicsResponse, check check) {
		for _, topic := range response.Topics {
			check(topic.ErrorCode, topic.ErrorMessage)
		}
	})
}

func (a admin) DescribeConfig(topic string) (map[string]*string, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}}
	config := map[string]*string{}
	return config, ask(a, request, func(response *kmsg.DescribeConfigsResponse, check check) {
		for _, resource := range response.Resources {
			check(resource.ErrorCode, resource.ErrorMessage)
			for _, entry := range resource.Configs {
				config[entry.Name] = entry.Value
			}
		}
	})
}

func (a admin) AlterConfig(topic string, config map[string]string) (incremental bool, err error) {
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	err = ask(a, kmsg.NewPtrApiVersionsRequest(), func(response *kmsg.ApiVersionsResponse, check check) {
		check(response.ErrorCode, nil)
		for _, api := range response.ApiKeys {
			incremental = incremental || api.ApiKey == request.Key()
		}
	})
	if err != nil {
		return false, err
	}
	if !incremental {
		return false, a.replaceConfig(topic, config)
	}
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}
	for name, value := range config {
		resource.Configs = append(resource.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{
			Name: name, Op: kmsg.IncrementalAlterConfigOpSet, Value: driver.Pointer(value),
		})
	}
	request.Resources = append(request.Resources, resource)
	return true, ask(a, request, func(response *kmsg.IncrementalAlterConfigsResponse, check check) {
		for _, resource := range response.Resources {
			check(resource.ErrorCode, resource.ErrorMessage)
		}
	})
}

func (a admin) replaceConfig(topic string, config map[string]string) error {
	resource := kmsg.AlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic}
	for name, value := range config {
		resource.Configs = append(resource.Configs, kmsg.AlterConfigsRequestResourceConfig{Name: name, Value: driver.Pointer(value)})
	}
	request := kmsg.NewPtrAlterConfigsRequest()
	request.Resources = append(request.Resources, resource)
	return ask(a, request, func(response *kmsg.AlterConfigsResponse, check check) {
		for _, resource := range response.Resources {
			check(resource.ErrorCode, resource.ErrorMessage)
		}
	})
}

func (a admin) ListOffsets(partitions []driver.TopicPartition) ([]driver.Offsets, error) {
	return driver.Ends(partitions, logStart, logEnd, func(time int64) (map[driver.TopicPartition]*int64, error) {
		return listOffsets(a.client, partitions, time)
	})
}

func (a admin) DeleteRecords(starts []driver.Position) error {
	request := kmsg.NewPtrDeleteRecordsRequest()
	for topic, partitions := range driver.PositionsByTopic(starts, func(at driver.Position) kmsg.DeleteRecordsRequestTopicPartition {
		return kmsg.DeleteRecordsRequestTopicPartition{Partition: at.Partition, Offset: at.Offset}
	}) {
		request.Topics = append(request.Topics, kmsg.DeleteRecordsRequestTopic{Topic: topic, Partitions: partitions})
	}
	return ask(a, request, func(response *kmsg.DeleteRecordsResponse, check check) {
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				check(partition.ErrorCode, nil)
			}
		}
	})
}
