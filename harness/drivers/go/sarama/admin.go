package main

import (
	"errors"
	"reflect"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

type admin struct{ client sarama.ClusterAdmin }

var _ driver.Admin = admin{}

func newAdmin(request *driver.Request, events *driver.Events) (driver.Client, error) {
	config, err := newConfig(request, events, "Producer.", "Consumer.")
	if err != nil {
		return nil, err
	}
	client, err := sarama.NewClusterAdmin(request.Brokers(), config)
	return admin{client}, err
}

func (a admin) Close() error { return a.client.Close() }

// errorOf is nil for the code of success, which is an error value too.
func errorOf(code error) error {
	if errors.Is(code, sarama.ErrNoError) {
		return nil
	}
	return code
}

func names[T any](named map[string]T, err error) ([]string, error) {
	var names []string
	for name := range named {
		names = append(names, name)
	}
	return names, err
}

func entries(config map[string]string) map[string]*string {
	entries := map[string]*string{}
	for name, value := range config {
		entries[name] = driver.Pointer(value)
	}
	return entries
}

func (a admin) CreateTopic(topic string, partitions int32, replicas int16, config map[string]string) error {
	detail := &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: replicas, ConfigEntries: entries(config)}
	return a.client.CreateTopic(topic, detail, false)
}

func (a admin) ListTopics() ([]string, error) { return names(a.client.ListTopics()) }

func (a admin) DescribeTopic(topic string) (partitions []driver.Replicas, _ error) {
	topics, err := a.client.DescribeTopics([]string{topic})
	for _, described := range topics {
		err = driver.First(err, errorOf(described.Err))
		for _, each := range described.Partitions {
			err = driver.First(err, errorOf(each.Err))
			partitions = append(partitions, driver.Replicas{Partition: each.ID, Leader: each.Leader, Nodes: each.Replicas})
		}
	}
	return partitions, err
}

func (a admin) AddPartitions(topic string, total int32) error {
	return a.client.CreatePartitions(topic, total, nil, false)
}

func (a admin) DeleteTopic(topic string) error { return a.client.DeleteTopic(topic) }

func (a admin) DescribeConfig(topic string) (map[string]*string, error) {
	described, err := a.client.DescribeConfig(sarama.ConfigResource{Type: sarama.TopicResource, Name: topic})
	config := map[string]*string{}
	for _, entry := range described {
		config[entry.Name] = driver.Pointer(entry.Value)
	}
	return config, err
}

func (a admin) AlterConfig(topic string, config map[string]string) (incremental bool, _ error) {
	if driver.HasMethod[sarama.ClusterAdmin]("IncrementalAlterConfig") {
		changes := map[string]any{}
		for name, value := range config {
			// The Operation that is left at zero sets a value.
			changes[name] = map[string]string{"Value": value}
		}
		_, err := driver.Call(a.client, "IncrementalAlterConfig", sarama.TopicResource, topic, changes, false)
		// sarama refuses a request that is too new for its Version or for the broker.
		if !errors.Is(err, sarama.ErrUnsupportedVersion) {
			return true, err
		}
	}
	return false, a.client.AlterConfig(sarama.TopicResource, topic, entries(config), false)
}

func (a admin) ListGroups() ([]string, error) { return names(a.client.ListConsumerGroups()) }

func (a admin) DescribeGroup(group string) (state string, members []driver.Member, _ error) {
	groups, err := a.client.DescribeConsumerGroups([]string{group})
	for _, described := range groups {
		state, err = described.State, driver.First(err, errorOf(described.Err))
		for _, each := range described.Members {
			member := driver.NewMember(each.ClientId)
			// A member has no assignment during a rebalance.
			if len(each.MemberAssignment) > 0 {
				assignment, err := each.GetMemberAssignment()
				if err != nil {
					return "", nil, err
				}
				for topic, partitions := range assignment.Topics {
					driver.Own(&member, topic, partitions)
				}
			}
			members = append(members, member)
		}
	}
	return state, members, err
}

func (a admin) ListGroupOffsets(group string, partitions []driver.TopicPartition) (offsets []driver.Offsets, _ error) {
	response, err := a.client.ListConsumerGroupOffsets(group, driver.ByTopic[int32](partitions))
	if err != nil {
		return nil, err
	}
	err = errorOf(response.Err)
	for _, partition := range partitions {
		if block := response.GetBlock(partition.Topic, partition.Partition); block != nil {
			err = driver.First(err, errorOf(block.Err))
			offsets = append(offsets, driver.Offsets{TopicPartition: partition, Committed: &block.Offset})
		}
	}
	return offsets, err
}

func (a admin) AlterGroupOffsets(group string, positions []driver.Position) error {
	offsets := driver.PositionsByPartition(positions, func(offset int64) map[string]int64 {
		return map[string]int64{"Offset": offset, "LeaderEpoch": -1}
	})
	response, err := driver.Call(a.client, "AlterConsumerGroupOffsets", group, offsets, nil)
	if err != nil {
		return err
	}
	for _, codes := range response.Interface().(*sarama.OffsetCommitResponse).Errors {
		for _, code := range codes {
			err = driver.First(err, errorOf(code))
		}
	}
	return err
}

func (a admin) ListOffsets(partitions []driver.TopicPartition) ([]driver.Offsets, error) {
	return driver.Ends(partitions, sarama.OffsetOldest, sarama.OffsetNewest, func(time int64) (map[driver.TopicPartition]*int64, error) {
		return a.offsetsAt(partitions, time)
	})
}

func (a admin) offsetsAt(partitions []driver.TopicPartition, time int64) (map[driver.TopicPartition]*int64, error) {
	var query []driver.Position
	for _, partition := range partitions {
		query = append(query, driver.Position{TopicPartition: partition, Offset: time})
	}
	topics, err := driver.Call(a.client, "ListOffsets", plainOffsets(query), nil)
	if err != nil {
		return nil, err
	}
	offsets := map[driver.TopicPartition]*int64{}
	for _, partition := range partitions {
		result := topics.MapIndex(reflect.ValueOf(partition.Topic))
		if result.IsValid() {
			result = result.MapIndex(reflect.ValueOf(partition.Partition))
		}
		if result.IsValid() {
			offsets[partition] = driver.Pointer(driver.Get[int64](result, "Offset"))
			err = driver.First(err, errorOf(driver.Get[error](result, "Err")))
		}
	}
	return offsets, err
}

func plainOffsets(positions []driver.Position) map[string]map[int32]int64 {
	return driver.PositionsByPartition(positions, func(offset int64) int64 { return offset })
}

func (a admin) DeleteRecords(starts []driver.Position) (err error) {
	for topic, offsets := range plainOffsets(starts) {
		err = driver.First(err, a.client.DeleteRecords(topic, offsets))
	}
	return err
}

func (a admin) CreateACL(topic, principal string) error {
	return a.client.CreateACL(
		sarama.Resource{ResourceType: sarama.AclResourceTopic, ResourceName: topic, ResourcePatternType: sarama.AclPatternLiteral},
		sarama.Acl{Principal: principal, Host: "*", Operation: sarama.AclOperationRead, PermissionType: sarama.AclPermissionAllow},
	)
}

func aclsOn(topic string) sarama.AclFilter {
	return sarama.AclFilter{
		ResourceType: sarama.AclResourceTopic, ResourceName: &topic, ResourcePatternTypeFilter: sarama.AclPatternLiteral,
		Operation: sarama.AclOperationAny, PermissionType: sarama.AclPermissionAny,
	}
}

func (a admin) DescribeACLs(topic string) (acls []driver.ACL, _ error) {
	resources, err := a.client.ListAcls(aclsOn(topic))
	for _, resource := range resources {
		for _, acl := range resource.Acls {
			acls = append(acls, driver.ACL{
				Topic: resource.ResourceName, Principal: acl.Principal,
				Operation: acl.Operation.String(), Permission: acl.PermissionType.String(),
			})
		}
	}
	return acls, err
}

func (a admin) DeleteACL(topic, principal string) error {
	filter := aclsOn(topic)
	filter.Principal, filter.Host = &principal, driver.Pointer("*")
	filter.Operation, filter.PermissionType = sarama.AclOperationRead, sarama.AclPermissionAllow
	matches, err := a.client.DeleteACL(filter, false)
	for _, match := range matches {
		err = driver.First(err, errorOf(match.Err))
	}
	return err
}
