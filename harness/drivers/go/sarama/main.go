// The driver for sarama.
package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/IBM/sarama"

	"kmatrix/driver"
)

func main() {
	sarama.Logger = troubleLog{}
	nameStrategies()
	driver.Serve(driver.Library{
		Name: "sarama", Sample: sarama.Config{}, NewProducer: newProducer, NewConsumer: newConsumer, NewAdmin: newAdmin,
		Features: strings.Fields(`produce consume gzip snappy lz4 zstd headers timestamps idempotence read-committed
			assignment stall tls mtls encrypted-key sasl-plain sasl-scram-256 sasl-scram-512 sasl-oauthbearer sasl-gssapi
			enqueue threads iterator handler handler-failure pace manual-assignment start-offset commit-position report-offsets
			admin create-topic list-topics describe-topic add-partitions delete-topic describe-config alter-config
			list-groups describe-group list-group-offsets delete-records acls`),
		Probed: map[string]bool{
			"transactions":          driver.Field("Producer.Transaction.ID", &sarama.Config{}).IsValid(),
			"transactional-offsets": driver.HasMethod[sarama.SyncProducer]("AddOffsetsToTxn"),
			"static-membership":     driver.Field("Consumer.Group.InstanceId", &sarama.Config{}).IsValid(),
			"cooperative":           driver.Exports["NewBalanceStrategyCooperativeSticky"] != nil,
			"pause":                 driver.HasMethod[sarama.ConsumerGroup]("PauseAll"),
			"list-offsets":          driver.HasMethod[sarama.ClusterAdmin]("ListOffsets"),
			"alter-group-offsets":   driver.HasMethod[sarama.ClusterAdmin]("AlterConsumerGroupOffsets"),
		},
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
