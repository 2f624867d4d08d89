// The driver for franz-go.
package main

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"kmatrix/driver"
)

func main() {
	driver.Exports["AtStart"] = kgo.NewOffset().AtStart()
	driver.Exports["AtEnd"] = kgo.NewOffset().AtEnd()
	if offset, ok := any(kgo.NewOffset()).(interface{ AtCommitted() kgo.Offset }); ok {
		driver.Exports["AtCommitted"] = offset.AtCommitted()
	}
	driver.Exports["StickyKeyPartitioner"] = func() kgo.Partitioner { return kgo.StickyKeyPartitioner(nil) }
	driver.Serve(driver.Library{
		Name: "franz-go", Sample: kgo.Record{}, NewProducer: newProducer, NewConsumer: newConsumer, NewAdmin: newAdmin,
		Features: strings.Fields(`produce consume gzip snappy lz4 zstd headers timestamps idempotence transactions
			read-committed static-membership cooperative assignment seek stall pause
			tls mtls encrypted-key sasl-plain sasl-scram-256 sasl-scram-512 sasl-oauthbearer sasl-gssapi
			enqueue flush threads transactional-offsets iterator batch zero-timeout pace manual-assignment
			pattern pattern-discovery start-offset commit-position commit-async seek-by-time report-offsets
			admin create-topic list-topics describe-topic add-partitions delete-topic describe-config alter-config
			list-groups describe-group list-group-offsets alter-group-offsets list-offsets delete-records acls`),
		Probed: map[string]bool{"consumer-protocol": driver.Exports["ServerSideBalancer"] != nil},
	})
}
