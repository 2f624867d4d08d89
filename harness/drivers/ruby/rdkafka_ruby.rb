# frozen_string_literal: true

require 'rdkafka'

require_relative 'rdkafka_ruby/configuration'
require_relative 'rdkafka_ruby/producer'
require_relative 'rdkafka_ruby/consumer'

module Driver
  # The rdkafka gem.
  module RdkafkaRuby
    ALWAYS = %w[produce consume headers timestamps assignment seek stall pause].freeze
    # Features, by what librdkafka must have been built with.
    COMPILED = {
      'gzip' => %w[gzip], 'snappy' => %w[snappy], 'lz4' => %w[lz4], 'zstd' => %w[zstd],
      'ssl' => %w[tls mtls encrypted-key], 'sasl_plain' => %w[sasl-plain], 'sasl_gssapi' => %w[sasl-gssapi],
      'sasl_scram' => %w[sasl-scram-256 sasl-scram-512]
    }.freeze
    # Features, by an option and a value that librdkafka must accept.
    OPTIONS = {
      'idempotence' => %w[enable.idempotence true], 'read-committed' => %w[isolation.level read_committed],
      'static-membership' => %w[group.instance.id probe], 'consumer-protocol' => %w[group.protocol consumer]
    }.freeze

    # The gem has one logger and one error callback for all clients.
    Rdkafka::Config.logger = Protocol.logger(nil)
    Rdkafka::Config.error_callback = proc { |error| Threads.current_client&.failed(error) }

    class << self
      def hello
        # The gem's own constant names the librdkafka that it expects, not the one that it loaded.
        symbol = Rdkafka::Bindings.ffi_libraries.first.find_function('rd_kafka_version_str')
        librdkafka = FFI::Function.new(:string, [], symbol).call
        { version: Rdkafka::VERSION, underlying: { librdkafka: librdkafka }, features: features }
      end

      def client(request)
        (request[:op] == 'consumer' ? Consumer : Producer).new(request[:client])
      end

      private

      def features
        features = ALWAYS + COMPILED.select { |part, _| accepts?('builtin.features', part) }.values.flatten +
                   OPTIONS.select { |_, option| accepts?(*option) }.keys
        features << 'cooperative' if Rdkafka::Bindings.respond_to?(:rd_kafka_incremental_assign)
        if accepts?('builtin.features', 'sasl_oauthbearer') && Rdkafka::Consumer.method_defined?(:oauthbearer_set_token)
          features << 'sasl-oauthbearer'
        end
        features
      end

      def accepts?(name, value)
        @probe ||= Rdkafka::Bindings.rd_kafka_conf_new
        Rdkafka::Bindings.rd_kafka_conf_set(@probe, name, value, FFI::MemoryPointer.new(256), 256) == :config_ok
      end
    end
  end
end
