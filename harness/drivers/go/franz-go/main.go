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
	features := strings.Fields(`produce consume gzip snappy lz4 zstd headers timestamps idempotence transactions
		read-committed static-membership cooperative assignment seek stall pause
		tls mtls encrypted-key sasl-plain sasl-scram-256 sasl-scram-512 sasl-oauthbearer sasl-gssapi`)
	if driver.Exports["ServerSideBalancer"] != nil {
		features = append(features, "consumer-protocol")
	}
	driver.Serve(driver.Library{
		Name: "franz-go", Sample: kgo.Record{}, Features: features, NewProducer: newProducer, NewConsumer: newConsumer,
	})
}
