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

module Driver
  # The ruby-kafka gem.
  module RubyKafka
    class << self
      def hello
        { version: Kafka::VERSION, features: %w[produce consume timestamps seek stall tls mtls] + probed_features }
      end

      def client(request)
        return Consumer.new(request[:client]) if request[:op] == 'consumer'

        (request[:api] == 'async' ? AsyncProducer : Producer).new(request[:client])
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
