# frozen_string_literal: true

# Some releases use these without requiring them, as older Rubies had loaded them anyway.
require 'delegate'
require 'set'
require 'uri'

require 'kafka'

require_relative 'ruby_kafka/options'
require_relative 'ruby_kafka/producer'
require_relative 'ruby_kafka/async_producer'
require_relative 'ruby_kafka/consumer'
require_relative 'ruby_kafka/reader'
require_relative 'ruby_kafka/admin'

module Driver
  # The ruby-kafka gem.
  module RubyKafka
    ALWAYS = %w[produce timestamps enqueue flush threads consume seek stall batch handler handler-failure pace
                manual-assignment start-offset commit-position admin list-topics tls mtls
                send-many keyed-only collect-garbage].freeze
    # Features, by a method of Kafka::Client.
    CALLS = {
      'add-partitions' => :create_partitions_for, 'delete-topic' => :delete_topic, 'describe-config' => :describe_topic,
      'alter-config' => :alter_topic, 'list-groups' => :groups, 'describe-group' => :describe_group,
      'list-group-offsets' => :fetch_group_offsets
    }.freeze

    class << self
      def hello
        { version: Kafka::VERSION, features: ALWAYS + probed_features + probed_calls }
      end

      def client(request)
        kind = case request[:op]
               when 'admin' then Admin
               when 'consumer' then request[:assign] ? Reader : Consumer
               else request[:api] == 'async' ? AsyncProducer : Producer
               end
        kind.new(request[:client])
      end

      def keywords(owner, method)
        owner.instance_method(method).parameters.filter_map { |kind, name| name if %i[key keyreq].include?(kind) }
      end

      # Every codec but gzip is a further gem.
      def codec?(name)
        codec = Kafka::Compression.find_codec(name.to_sym)
        codec.load if codec.respond_to?(:load)
        true
      rescue LoadError, RuntimeError
        false
      end

      private

      def probed_calls
        features = CALLS.select { |_, call| Kafka::Client.method_defined?(call) }.keys
        features << 'create-topic' if keywords(Kafka::Client, :create_topic).include?(:config)
        features << 'transactional-offsets' if Kafka::Producer.method_defined?(:send_offsets_to_transaction)
        features << 'pattern' if Kafka::Consumer.instance_method(:subscribe).parameters.include?(%i[req topic_or_regex])
        features << 'pattern-discovery' if keywords(Kafka::Client, :consumer).include?(:refresh_topic_interval)
        features
      end

      def probed_features
        options = keywords(Kafka::Client, :initialize) + keywords(Kafka::Client, :producer) +
                  keywords(Kafka::Producer, :produce)
        features = {
          'headers' => :headers, 'idempotence' => :idempotent, 'transactions' => :transactional,
          'read-committed' => :transactional, 'encrypted-key' => :ssl_client_cert_key_password,
          'sasl-plain' => :sasl_plain_username, 'sasl-scram-256' => :sasl_scram_mechanism,
          'sasl-scram-512' => :sasl_scram_mechanism, 'sasl-oauthbearer' => :sasl_oauth_token_provider
        }.filter_map { |feature, option| feature if options.include?(option) }
        features << 'sasl-gssapi' if Gem.find_files('gssapi.rb').any?
        features + %w[gzip snappy lz4 zstd].select { |name| codec?(name) }
      end
    end
  end
end
