# The Java client in all 13 security modes, and the built-in client through the suite `security` in three of them.
# Run it with: kmatrix run matrices/security.yaml
name: security
brokers: [4.4]
clients:
  - { library: java, version: 4.4.0, security: [all], scenarios: [produce-consume] }
  - library: rdkafka
security: [mtls, sasl-scram-512+tls, sasl-oauthbearer]
scenarios: [security]
