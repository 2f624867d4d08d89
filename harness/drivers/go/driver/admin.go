package driver

import "reflect"

// Admin is a library's admin client. A call that the version lacks returns Unsupported.
type Admin interface {
	Client
	CreateTopic(topic string, partitions int32, replicas int16, config map[string]string) error
	ListTopics() ([]string, error)
	DescribeTopic(topic string) ([]Replicas, error)
	AddPartitions(topic string, total int32) error
	DeleteTopic(topic string) error
	DescribeConfig(topic string) (map[string]*string, error)
	AlterConfig(topic string, config map[string]string) (incremental bool, err error)
	ListGroups() ([]string, error)
	DescribeGroup(group string) (state string, members []Member, err error)
	ListGroupOffsets(group string, partitions []TopicPartition) ([]Offsets, error)
	AlterGroupOffsets(group string, offsets []Position) error
	ListOffsets(partitions []TopicPartition) ([]Offsets, error)
	DeleteRecords(starts []Position) error
	CreateACL(topic, principal string) error
	DescribeACLs(topic string) ([]ACL, error)
	DeleteACL(topic, principal string) error
}

// Replicas says which nodes hold a partition.
type Replicas struct {
	Partition int32   `json:"partition"`
	Leader    int32   `json:"leader"`
	Nodes     []int32 `json:"replicas"`
}

// Member is a member of a described group.
type Member struct {
	ClientID   string           `json:"client_id"`
	Partitions []TopicPartition `json:"partitions"`
}

// NewMember is a member that owns nothing yet.
func NewMember(clientID string) Member { return Member{clientID, []TopicPartition{}} }

// Own adds to the member's partitions.
func Own[Index int | int32](member *Member, topic string, partitions []Index) {
	for _, partition := range partitions {
		member.Partitions = append(member.Partitions, TopicPartition{topic, int32(partition)})
	}
}

// ACL is a rule on a topic.
type ACL struct {
	Topic      string `json:"topic"`
	Principal  string `json:"principal"`
	Operation  string `json:"operation"`
	Permission string `json:"permission"`
}

// Ends lists where each log starts and ends, through a call that looks up the offsets for one time.
func Ends(partitions []TopicPartition, start, end int64, lookUp func(time int64) (map[TopicPartition]*int64, error)) ([]Offsets, error) {
	starts, err := lookUp(start)
	if err != nil {
		return nil, err
	}
	ends, err := lookUp(end)
	var offsets []Offsets
	for _, partition := range partitions {
		offsets = append(offsets, Offsets{TopicPartition: partition, Start: starts[partition], End: ends[partition]})
	}
	return offsets, err
}

func (s *session) administer(r *Request, body object) (err error) {
	admin, ok := s.client.(Admin)
	if !ok {
		return errNoVerb
	}
	switch r.Op {
	case "create-topic":
		err = admin.CreateTopic(r.Topic, r.Partitions.count, r.Replicas, r.Config)
	case "list-topics":
		body["names"], err = admin.ListTopics()
	case "describe-topic":
		body["partitions"], err = admin.DescribeTopic(r.Topic)
	case "add-partitions":
		err = admin.AddPartitions(r.Topic, r.Total)
	case "delete-topic":
		err = admin.DeleteTopic(r.Topic)
	case "describe-config":
		body["config"], err = admin.DescribeConfig(r.Topic)
	case "alter-config":
		body["incremental"], err = admin.AlterConfig(r.Topic, r.Config)
	case "list-groups":
		body["names"], err = admin.ListGroups()
	case "describe-group":
		body["state"], body["members"], err = admin.DescribeGroup(r.Group)
	case "list-group-offsets":
		body["offsets"], err = admin.ListGroupOffsets(r.Group, r.Partitions.list)
	case "alter-group-offsets":
		err = admin.AlterGroupOffsets(r.Group, r.Offsets)
	case "list-offsets":
		body["offsets"], err = admin.ListOffsets(r.Partitions.list)
	case "delete-records":
		err = admin.DeleteRecords(r.Offsets)
	case "create-acl":
		err = admin.CreateACL(r.Topic, r.Principal)
	case "describe-acls":
		body["acls"], err = admin.DescribeACLs(r.Topic)
	case "delete-acl":
		err = admin.DeleteACL(r.Topic, r.Principal)
	default:
		err = errNoVerb
	}
	// A nil slice would be written as null, which is no list.
	for name, field := range body {
		if value := reflect.ValueOf(field); value.Kind() == reflect.Slice && value.IsNil() {
			body[name] = []any{}
		}
	}
	return err
}
