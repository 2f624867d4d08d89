package driver

import (
	"encoding/json"
	"strings"
	"time"
)

// Request is one line of standard input.
type Request struct {
	ID             int64
	Op, Client     string
	Bootstrap, API string
	Settings       Settings
	Security       Security
	Subscription
	Position
	Records       []Record
	Key, Value    *Recipe
	Count         int
	Threads       int
	Offsets       []Position
	Commit, Pause bool
	Ms, Timestamp int64
	Consumer      string
	Partitions    partitionsField
	Replicas      int16
	Total         int32
	Config        map[string]string
	Principal     string
	ignored       map[string]string
}

// Subscription says what a consumer reads, and how.
type Subscription struct {
	Group          string
	Topics         []string
	Pattern        string
	Assign         []TopicPartition
	StartAt        []Position `json:"start_at"`
	Style          string
	PaceMs         int64  `json:"pace_ms"`
	FailAt         *int64 `json:"fail_at"`
	CommitEachPoll bool   `json:"commit_each_poll"`
	KeyedOnly      bool   `json:"keyed_only"`
	Producer       string
}

// Reports tells whether a record with this key is to be reported.
func (s *Subscription) Reports(key []byte) bool { return !s.KeyedOnly || key != nil }

// Pace is the time to work on each record.
func (s *Subscription) Pace() time.Duration { return time.Duration(s.PaceMs) * time.Millisecond }

// Start is the offset that start_at gives a partition, or else the usual one.
func (s *Subscription) Start(partition TopicPartition, usual int64) int64 {
	for _, at := range s.StartAt {
		if at.TopicPartition == partition {
			return at.Offset
		}
	}
	return usual
}

// The field `partitions` is a number in create-topic, and a list in other requests.
type partitionsField struct {
	count int32
	list  []TopicPartition
}

func (p *partitionsField) UnmarshalJSON(value []byte) error {
	if json.Unmarshal(value, &p.count) == nil {
		return nil
	}
	return json.Unmarshal(value, &p.list)
}

// Brokers lists the bootstrap addresses.
func (r *Request) Brokers() []string { return strings.Split(r.Bootstrap, ",") }

// Ignore notes an option that has no effect on the client that the request creates.
func (r *Request) Ignore(option, why string) { r.ignored[option] = why }

// SkipOtherRoles notes an option that only another role has.
func (r *Request) SkipOtherRoles(option string) {
	r.Ignore(option, "the library's "+r.Op+" has no option "+option)
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// Position is the next offset to read in a partition.
type Position struct {
	TopicPartition
	Offset int64
}

// Offsets is what a library says of a partition. What it does not say is nil.
type Offsets struct {
	TopicPartition
	Position  *int64 `json:"position,omitempty"`
	Committed *int64 `json:"committed,omitempty"`
	Start     *int64 `json:"start,omitempty"`
	End       *int64 `json:"end,omitempty"`
}

// Pointer points to a copy of the value.
func Pointer[T any](value T) *T { return &value }

// ByTopic groups partitions as the libraries take them.
func ByTopic[Index int | int32](partitions []TopicPartition) map[string][]Index {
	topics := map[string][]Index{}
	for _, each := range partitions {
		topics[each.Topic] = append(topics[each.Topic], Index(each.Partition))
	}
	return topics
}

// PositionsByTopic groups positions as the libraries take them, each in the library's own type.
func PositionsByTopic[T any](positions []Position, convert func(Position) T) map[string][]T {
	topics := map[string][]T{}
	for _, at := range positions {
		topics[at.Topic] = append(topics[at.Topic], convert(at))
	}
	return topics
}

// PositionsByPartition is PositionsByTopic with a map for each topic.
func PositionsByPartition[T any](positions []Position, convert func(offset int64) T) map[string]map[int32]T {
	topics := map[string]map[int32]T{}
	for _, at := range positions {
		if topics[at.Topic] == nil {
			topics[at.Topic] = map[int32]T{}
		}
		topics[at.Topic][at.Partition] = convert(at.Offset)
	}
	return topics
}
