// The driver for sarama.
package main

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

func main() {
	sarama.Logger = troubleLog{}
	nameStrategies()
	features := strings.Fields(`produce consume gzip snappy lz4 zstd headers timestamps idempotence read-committed
		assignment stall tls mtls encrypted-key sasl-plain sasl-scram-256 sasl-scram-512 sasl-oauthbearer sasl-gssapi`)
	for feature, present := range map[string]bool{
		"transactions":      driver.Field("Producer.Transaction.ID", &sarama.Config{}).IsValid(),
		"static-membership": driver.Field("Consumer.Group.InstanceId", &sarama.Config{}).IsValid(),
		"cooperative":       driver.Exports["NewBalanceStrategyCooperativeSticky"] != nil,
		"pause":             reflect.TypeOf(new(sarama.ConsumerGroup)).Elem().Implements(reflect.TypeOf(new(pausable)).Elem()),
	} {
		if present {
			features = append(features, feature)
		}
	}
	driver.Serve(driver.Library{
		Name: "sarama", Sample: sarama.Config{}, Features: features, NewProducer: newProducer, NewConsumer: newConsumer,
	})
}

// sarama has one log for all its clients, without levels.
type troubleLog struct{}

var trouble = regexp.MustCompile(`(?i)error|fail|unable|abandon|fenced|kafka server:`)

func (l troubleLog) Printf(format string, args ...any) { l.Print(fmt.Sprintf(format, args...)) }
func (l troubleLog) Println(args ...any)               { l.Print(fmt.Sprintln(args...)) }
func (troubleLog) Print(args ...any) {
	if line := fmt.Sprint(args...); trouble.MatchString(line) {
		driver.Log("warn", strings.TrimSpace(line))
	}
}
