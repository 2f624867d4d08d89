# frozen_string_literal: true

require 'rdkafka'

require_relative 'rdkafka_ruby/configuration'
require_relative 'rdkafka_ruby/producer'
require_relative 'rdkafka_ruby/offsets'
require_relative 'rdkafka_ruby/styles'
require_relative 'rdkafka_ruby/consumer'
require_relative 'rdkafka_ruby/admin'

module Driver
  # The rdkafka gem.
  module RdkafkaRuby
    ALWAYS = %w[produce headers timestamps enqueue threads consume assignment seek stall pause iterator handler
                zero-timeout pace manual-assignment pattern pattern-discovery commit-position report-offsets
                admin create-topic delete-topic send-many keyed-only collect-garbage].freeze
    # Features, by a class of the gem and its method.
    CALLS = {
      'flush' => [Rdkafka::Producer, :flush], 'seek-by-time' => [Rdkafka::Consumer, :offsets_for_times],
      'list-topics' => [Rdkafka::Admin, :metadata], 'add-partitions' => [Rdkafka::Admin, :create_partitions],
      'describe-config' => [Rdkafka::Admin, :describe_configs], 'list-offsets' => [Rdkafka::Admin, :list_offsets],
      'alter-config' => [Rdkafka::Admin, :incremental_alter_configs], 'acls' => [Rdkafka::Admin, :create_acl]
    }.freeze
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

    WAIT_OPTIONS = Rdkafka::AbstractHandle.instance_method(:wait).parameters.map(&:last)
    # Deadlines are the harness's business, so neither a handle nor a call of librdkafka gets one.
    NO_TIMEOUT = { (WAIT_OPTIONS.include?(:max_wait_timeout_ms) ? :max_wait_timeout_ms : :max_wait_timeout) => nil }
                 .freeze
    FOREVER_MS = -1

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
        { 'producer' => Producer, 'consumer' => Consumer, 'admin' => Admin }.fetch(request[:op]).new(request[:client])
      end

      private

      def features
        features = ALWAYS + COMPILED.select { |part, _| accepts?('builtin.features', part) }.values.flatten +
                   OPTIONS.select { |_, option| accepts?(*option) }.keys
        features += CALLS.select { |_, (owner, call)| owner.method_defined?(call) }.keys
        features << 'batch' if Styles.batch_call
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
