package driver

import (
	"errors"
	"fmt"
	"sync"
)

// Client is a producer, a consumer or an admin client. Its other verbs are those of the interfaces that it implements.
type Client interface{ Close() error }

// The open clients, by name.
var clients sync.Map

// Find gives the open client of this name, for a request that involves two clients.
func Find[T any](name string) (T, error) {
	client, _ := clients.Load(name)
	found, ok := client.(T)
	if !ok {
		return found, Fault(fmt.Errorf("%s is not an open client of the right kind", name))
	}
	return found, nil
}

var errNoVerb = errors.New("the client has no such verb")

// A session carries out the requests for one client, in order.
type session struct {
	library *Library
	client  Client
	events  *Events
	last    chan struct{}
	// One entry for each enqueue since the last flush.
	enqueued []*outcomes
	// What to do once the current request has its reply.
	afterReply func()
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
	body, err := object{}, errNoVerb
	for _, verbs := range []func(*Request, object) error{s.openOrClose, s.produce, s.consume, s.administer} {
		if err == errNoVerb {
			err = verbs(r, body)
		}
	}
	if err == errNoVerb {
		err = Unsupported("%s cannot do `%s` on this client", s.library.Name, r.Op)
	}
	reply(r, body, err)
	if s.afterReply != nil {
		s.afterReply()
		s.afterReply = nil
	}
}

// with runs a verb if the client has the interface that the verb takes.
func with[T any](s *session, verb func(T) error) error {
	if client, ok := s.client.(T); ok {
		return verb(client)
	}
	return errNoVerb
}

func (s *session) openOrClose(r *Request, body object) error {
	switch r.Op {
	case "producer":
		body["ignored"] = r.ignored
		return s.open(s.library.NewProducer, r)
	case "consumer":
		body["ignored"] = r.ignored
		return s.open(s.library.NewConsumer, r)
	case "admin":
		return s.open(s.library.NewAdmin, r)
	case "close":
		if s.client == nil {
			return nil
		}
		err := s.client.Close()
		body["results"] = s.takeEnqueued()
		s.events.silence()
		s.client = nil
		clients.Delete(r.Client)
		return err
	}
	return errNoVerb
}

func (s *session) open(create func(*Request, *Events) (Client, error), r *Request) error {
	events := &Events{client: r.Client}
	client, err := create(r, events)
	if err == nil {
		s.client, s.events = client, events
		clients.Store(r.Client, client)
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
