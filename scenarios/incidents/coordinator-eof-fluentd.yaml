name: coordinator-eof-fluentd
story: |
  The same as coordinator-eof, through Fluentd itself. It reports that it is running, never exits, and reads nothing.
  The rebuilt image had fluent-plugin-kafka 0.8.2 on ruby-kafka 0.7.4; the old one had 0.7.9 on 0.6.8.
broker: { version: 0.10.2.2, nodes: 5 }
client:
  name: fluentd
  # On Ruby 3 these plugins fail on every broker, which is not this incident.
  image: ruby:2.7
  application:
    fluentd: { fluentd: 1.3.1, fluent-plugin-kafka: 0.8.2, ruby-kafka: 0.7.4 }
    line: &json '{"message":"{{ value }}"}'
    record: *json
    consumer:
      files:
        fluent.conf: |
          <source>
            @type kafka_group
            @label @records
            brokers {{ bootstrap }}
            consumer_group {{ group }}
            topics {{ topic }}
            format json
            start_from_beginning {{ "true" if setting("auto.offset.reset") == "earliest" else "false" }}
            max_wait_time 1
          </source>
          <label @records>
            <match **>
              @type file
              path {{ lines }}
              add_path_suffix false
              append true
              <format>
                @type json
              </format>
              <buffer []>
                @type memory
                flush_mode immediate
              </buffer>
            </match>
          </label>
topics:
  logs: { partitions: 5 }
steps:
  - seed: { records: 50 }
  - join: { member: reader }
  - consume: { until: end }
checks: [no-loss, no-duplicates]
symptom:
  verdict: fail
  refused: { api: FindCoordinator, version: 1 }
  broker-log: "apiKey: 10 and apiVersion: 1"
  client-log: Failed to find coordinator
remedies:
  - name: the old plugin and library
    client: { application: { fluentd: { fluent-plugin-kafka: 0.7.9, ruby-kafka: 0.6.8 } } }
  - &development
    name: Kafka 1.0
    about: As in development, which is why nobody saw it coming.
    broker: 1.0.2

stand-in:
  about: Fluentd is left out. aiokafka, told that the broker is 0.11, sends the same request.
  client: aiokafka@0.12.0
  settings: { native: { aiokafka: { api_version: 0.11.0 } } }
  symptom:
    verdict: fail
    refused: { api: FindCoordinator, version: 1 }
    broker-log: "apiKey: 10 and apiVersion: 1"
  remedies:
    - name: let it ask the broker
      settings: { native: { aiokafka: { api_version: auto } } }
    - *development
