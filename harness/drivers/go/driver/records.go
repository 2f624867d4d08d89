package driver

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"hash/crc32"
	"strconv"
	"sync"
	"time"
)

// Record is a record to send.
type Record struct {
	Partition  *int32
	Key, Value *Recipe
	Headers    []Header
	Timestamp  *int64
}

// Time is zero where the library is to choose.
func (r *Record) Time() time.Time {
	if r.Timestamp == nil {
		return time.Time{}
	}
	return time.UnixMilli(*r.Timestamp)
}

// Header is a header to send.
type Header struct {
	Name  string
	Value *Recipe
}

// UnmarshalJSON reads the pair of a name and a value.
func (h *Header) UnmarshalJSON(pair []byte) error {
	return json.Unmarshal(pair, &[]any{&h.Name, &h.Value})
}

// Recipe describes a key or a value.
type Recipe struct {
	Text       string
	Size, Seed *int
	// Set where many records share the recipe.
	made []byte
}

// Bytes is nil only for a null recipe.
func (r *Recipe) Bytes() []byte {
	if r == nil {
		return nil
	}
	if r.made != nil {
		return r.made
	}
	text := append([]byte{}, r.Text...)
	switch {
	case r.Size == nil:
		return text
	case r.Seed != nil:
		return append(text, noise(*r.Seed, *r.Size)...)[:*r.Size]
	case len(text) == 0:
		return text
	default:
		return bytes.Repeat(text, *r.Size/len(text)+1)[:*r.Size]
	}
}

var (
	noiseLock  sync.Mutex
	noiseSoFar []byte
)

func noise(start, length int) []byte {
	noiseLock.Lock()
	defer noiseLock.Unlock()
	for len(noiseSoFar) < start+length {
		block := sha256.Sum256([]byte(strconv.Itoa(len(noiseSoFar) / sha256.Size)))
		noiseSoFar = append(noiseSoFar, block[:]...)
	}
	return noiseSoFar[start : start+length]
}

// Result is the outcome of sending one record.
type Result struct {
	Partition *int32   `json:"partition,omitempty"`
	Offset    *int64   `json:"offset,omitempty"`
	Error     *failure `json:"error,omitempty"`
	// Reports is how often the library told the outcome, where that was not once.
	Reports *int `json:"reports,omitempty"`
}

// Sent is a success. A negative partition or offset is one that the library did not tell.
func Sent(partition int32, offset int64) (result Result) {
	if partition >= 0 {
		result.Partition = &partition
	}
	if offset >= 0 {
		result.Offset = &offset
	}
	return result
}

// Refused is a failure.
func Refused(err error) Result { return Result{Error: describe(err)} }

// Delivered is a record that the library handed over.
type Delivered struct {
	Topic     string   `json:"topic"`
	Partition int32    `json:"partition"`
	Offset    int64    `json:"offset"`
	Key       []uint32 `json:"key"`
	Value     []uint32 `json:"value"`
	Timestamp *int64   `json:"timestamp,omitempty"`
	Headers   [][2]any `json:"headers"`
}

// Deliver describes a record, without its headers.
func Deliver(topic string, partition int32, offset int64, key, value []byte, at time.Time) Delivered {
	record := Delivered{topic, partition, offset, digest(key), digest(value), nil, [][2]any{}}
	if !at.IsZero() {
		milliseconds := at.UnixMilli()
		record.Timestamp = &milliseconds
	}
	return record
}

// AddHeader adds the record's next header.
func (d *Delivered) AddHeader(name string, value []byte) {
	d.Headers = append(d.Headers, [2]any{name, digest(value)})
}

func digest(data []byte) []uint32 {
	if data == nil {
		return nil
	}
	return []uint32{uint32(len(data)), crc32.ChecksumIEEE(data)}
}
