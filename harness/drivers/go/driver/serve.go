// Package driver is the part of docs/driver-protocol.md that the Go drivers share.
package driver

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

// Library is what a driver adds to this package.
type Library struct {
	Name string
	// Sample is a value of any type of the library, by which its module is found.
	Sample      any
	Features    []string
	NewProducer func(*Request, *Events) (Client, error)
	NewConsumer func(*Request, *Events) (Client, error)
}

// Client is a producer or a consumer. Its other verbs are those of the interfaces below that it implements.
type Client interface{ Close() error }

type (
	sender interface {
		Send(topic string, records []Record) []Result
	}
	transactor interface {
		Begin() error
		End(commit bool) error
	}
	committer interface{ Commit([]Position) error }
	seeker    interface {
		// SeekTo stops the polling. The driver calls resume after its reply, which so parts old records from new.
		SeekTo(Position) (resume func())
	}
	staller interface{ Stall(time.Duration) }
	pauser  interface{ Pause(time.Duration) error }
)

// Request is one line of standard input.
type Request struct {
	ID             int64
	Op, Client     string
	Bootstrap, API string
	Settings       Settings
	Security       Security
	Group          string
	Topics         []string
	CommitEachPoll bool `json:"commit_each_poll"`
	Position
	Records       []Record
	Offsets       []Position
	Commit, Pause bool
	Ms            int64
	ignored       map[string]string
}

// Ignore notes an option that has no effect on the client that the request creates.
func (r *Request) Ignore(option, why string) { r.ignored[option] = why }

// SkipOtherRoles notes an option that only the other role has.
func (r *Request) SkipOtherRoles(option string) {
	r.Ignore(option, "the library's "+r.Op+" has no option "+option)
}

// Position is the next offset to read in a partition.
type Position struct {
	Topic     string
	Partition int32
	Offset    int64
}

// Brokers lists the bootstrap addresses.
func (r *Request) Brokers() []string { return strings.Split(r.Bootstrap, ",") }

// Serve answers requests until standard input closes.
func Serve(library Library) {
	hello(library)
	sessions := map[string]*session{}
	input := json.NewDecoder(os.Stdin)
	for {
		request := &Request{Settings: Settings{}, ignored: map[string]string{}}
		if err := input.Decode(request); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatalf("cannot read a request: %v", err)
		}
		if request.Op == "ping" {
			reply(request, object{}, nil)
			continue
		}
		if sessions[request.Client] == nil {
			sessions[request.Client] = &session{library: &library}
		}
		sessions[request.Client].enqueue(request)
	}
}

func hello(library Library) {
	build, _ := debug.ReadBuildInfo()
	path, version := reflect.TypeOf(library.Sample).PkgPath(), ""
	for _, module := range build.Deps {
		if strings.HasPrefix(path+"/", module.Path+"/") {
			if module.Replace != nil {
				module = module.Replace
			}
			version = strings.Trim(module.Version, "v()")
		}
	}
	emit(object{
		"event": "hello", "protocol": 1, "library": library.Name, "version": version,
		"runtime": "Go " + strings.TrimPrefix(runtime.Version(), "go"), "features": library.Features,
	})
}

// A session carries out the requests for one client, in order.
type session struct {
	library *Library
	client  Client
	events  *Events
	last    chan struct{}
}

func (s *session) enqueue(request *Request) {
	previous, done := s.last, make(chan struct{})
	s.last = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		s.answer(request)
	}()
}

func (s *session) answer(r *Request) {
	body, err := object{}, Unsupported("%s cannot do `%s` on this client", s.library.Name, r.Op)
	switch r.Op {
	case "producer":
		body["ignored"], err = r.ignored, s.open(s.library.NewProducer, r)
	case "consumer":
		body["ignored"], err = r.ignored, s.open(s.library.NewConsumer, r)
	case "send":
		if client, ok := s.client.(sender); ok {
			body["results"], err = client.Send(r.Topic, r.Records), nil
		}
	case "begin":
		if client, ok := s.client.(transactor); ok {
			err = client.Begin()
		}
	case "end":
		if client, ok := s.client.(transactor); ok {
			err = client.End(r.Commit)
		}
	case "commit":
		if client, ok := s.client.(committer); ok {
			err = client.Commit(r.Offsets)
		}
	case "seek":
		if client, ok := s.client.(seeker); ok {
			resume := client.SeekTo(r.Position)
			defer resume()
			err = nil
		}
	case "stall":
		length := time.Duration(r.Ms) * time.Millisecond
		if client, ok := s.client.(pauser); ok && r.Pause {
			err = client.Pause(length)
		} else if client, ok := s.client.(staller); ok && !r.Pause {
			client.Stall(length)
			err = nil
		}
	case "close":
		err = nil
		if s.client != nil {
			err = s.client.Close()
			s.events.silence()
			s.client = nil
		}
	}
	reply(r, body, err)
}

func (s *session) open(create func(*Request, *Events) (Client, error), r *Request) error {
	events := &Events{client: r.Client}
	client, err := create(r, events)
	if err == nil {
		s.client, s.events = client, events
	}
	return err
}

func reply(request *Request, body object, err error) {
	if err != nil {
		emit(object{"id": request.ID, "error": describe(err)})
	} else {
		emit(object{"id": request.ID, "ok": body})
	}
}
