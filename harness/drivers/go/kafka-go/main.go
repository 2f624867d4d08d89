// The driver for kafka-go.
package main

import (
	"fmt"
	"strings"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"kmatrix/driver"
)

func main() {
	for name, value := range map[string]any{
		"RangeGroupBalancer":      kafka.RangeGroupBalancer{},
		"RoundRobinGroupBalancer": kafka.RoundRobinGroupBalancer{},
		"Murmur2Balancer":         kafka.Murmur2Balancer{},
		"CRC32Balancer":           kafka.CRC32Balancer{},
		"ConsistentMurmur2":       kafka.Murmur2Balancer{Consistent: true},
		"ConsistentCRC32":         kafka.CRC32Balancer{Consistent: true},
		"Hash":                    func() kafka.Balancer { return &kafka.Hash{} },
		"LeastBytes":              func() kafka.Balancer { return &kafka.LeastBytes{} },
		"RoundRobin":              func() kafka.Balancer { return &kafka.RoundRobin{} },
	} {
		driver.Exports[name] = value
	}
	driver.Serve(driver.Library{
		Name: "kafka-go", Sample: kafka.Message{}, NewProducer: newProducer, NewConsumer: newConsumer, NewAdmin: newAdmin,
		Features: strings.Fields(`produce consume gzip snappy lz4 zstd headers timestamps read-committed stall
			tls mtls encrypted-key sasl-plain sasl-scram-256 sasl-scram-512
			enqueue threads iterator pace manual-assignment
			admin create-topic list-topics describe-topic add-partitions delete-topic describe-config alter-config
			list-groups describe-group list-group-offsets alter-group-offsets list-offsets`),
		Probed: map[string]bool{
			"acls": driver.HasMethod[*kafka.Client]("DescribeACLs") && driver.HasMethod[*kafka.Client]("DeleteACLs"),
		},
	})
}

// configure sets fields of the role's own structures, and skips those that only the other role's have.
func configure(request *driver.Request, own []any, others ...any) error {
	settings := request.Settings
	for name := range settings {
		if field := driver.Field(name, own...); field.IsValid() {
			if err := settings.Assign(name, field); err != nil {
				return err
			}
		} else if driver.Field(name, others...).IsValid() {
			request.SkipOtherRoles(name)
		} else {
			return driver.Unsupported("this version of kafka-go has no %s", name)
		}
	}
	return nil
}

func newTransport(request *driver.Request) (transport *kafka.Transport, err error) {
	transport = &kafka.Transport{ClientID: request.Client, Dial: kafka.DefaultTransport.(*kafka.Transport).Dial}
	if transport.TLS, err = request.Security.TLS.Config(); err != nil {
		return nil, err
	}
	transport.SASL, err = mechanismFor(request.Security.SASL)
	return transport, err
}

func mechanismFor(login *driver.SASL) (sasl.Mechanism, error) {
	if login == nil {
		return nil, nil
	}
	switch login.Mechanism {
	case "PLAIN":
		return plain.Mechanism{Username: login.Username, Password: login.Password}, nil
	case "SCRAM-SHA-256":
		return scram.Mechanism(scram.SHA256, login.Username, login.Password)
	case "SCRAM-SHA-512":
		return scram.Mechanism(scram.SHA512, login.Username, login.Password)
	default:
		return nil, driver.Unsupported("kafka-go has no %s", login.Mechanism)
	}
}

func errorLogger(events *driver.Events) kafka.Logger {
	return kafka.LoggerFunc(func(format string, args ...any) { events.Log("error", fmt.Sprintf(format, args...)) })
}
