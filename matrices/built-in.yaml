# The rdkafka that this repository locks. The workflow `gate.yml` tests each change to it.
name: built-in
brokers: [0.10, 2.8, 4.4]
clients:
  - { library: rdkafka, from: ../Cargo.lock }
scenarios: [core]
