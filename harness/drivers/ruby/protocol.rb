# frozen_string_literal: true

require 'digest/sha2'
require 'json'
require 'logger'
require 'zlib'

module Driver
  # This library or version has no such verb, option or value.
  class Unsupported < StandardError; end

  # Stands in for a record, where a library takes one to learn a place in the log.
  Position = Struct.new(:topic, :partition, :offset) # rubocop:disable Lint/StructNewOverride

  # The messages, and the bytes that a recipe stands for.
  module Protocol
    MAX_RECORDS = 5000
    DONE = {}.freeze

    @noise = String.new
    @noise_lock = Mutex.new
    @output_lock = Mutex.new
    # Whatever a library prints goes to standard error instead.
    @output = $stdout.dup.binmode
    @output.sync = true
    $stdout.reopen($stderr)

    class << self
      def emit(message)
        line = "#{JSON.generate(message)}\n"
        @output_lock.synchronize { @output.write(line) }
      end

      def bytes(recipe)
        return unless recipe

        text, size, seed = recipe.values_at(:text, :size, :seed)
        return text.b unless size
        return (text.b + noise(seed, size)).byteslice(0, size) if seed

        (text.b * ((size / [text.bytesize, 1].max) + 1)).byteslice(0, size)
      end

      # Both libraries take headers as a hash.
      def headers(recipe)
        pairs = recipe[:headers] || []
        headers = pairs.to_h.transform_values { |value| bytes(value) }
        raise Unsupported, 'the library cannot send two headers of one name' if headers.size < pairs.size

        headers
      end

      def record(message, value, time)
        headers = (message.headers if message.respond_to?(:headers))&.flat_map do |name, values|
          [values].flatten.map { |one| [text(name), digest(one)] }
        end
        { topic: message.topic, partition: message.partition, offset: message.offset, key: digest(message.key),
          value: digest(value), timestamp: time && (time.to_r * 1000).round, headers: headers }
      end

      def failure(error)
        causes = Enumerator.produce(error, &:cause).take_while(&:itself).drop(1)
        # The rdkafka gem keeps librdkafka's reason apart from the message.
        reason = error.broker_message if error.respond_to?(:broker_message)
        message = [[error.message, *reason].join(': '), *causes.map { |cause| "#{cause.class}: #{cause.message}" }]
        { kind: kind(error), class: error.class.name, message: message.map { |part| text(part) }.join(', from ') }
      end

      # A logger whose warnings and errors become events.
      def logger(client)
        formatter = proc do |severity, _time, _program, message|
          emit({ event: 'log', client: client, level: severity.downcase, message: text(message) }.compact)
          ''
        end
        Logger.new($stderr, level: Logger::WARN, formatter: formatter)
      end

      def text(anything)
        anything.to_s.dup.force_encoding(Encoding::UTF_8).scrub
      end

      private

      def digest(bytes)
        bytes && [bytes.bytesize, Zlib.crc32(bytes)]
      end

      def noise(from, size)
        @noise_lock.synchronize do
          @noise << Digest::SHA256.digest((@noise.bytesize / 32).to_s) while @noise.bytesize < from + size
          @noise.byteslice(from, size)
        end
      end

      # A slip in these files, or a library that does not fit this Ruby, says nothing about Kafka.
      def kind(error)
        return 'unsupported' if error.is_a?(Unsupported)
        # The gem returns some of its errors, which the driver then raises.
        return 'client' if error.class.name.start_with?('Rdkafka::')

        ours = error.backtrace&.first&.start_with?(__dir__)
        ours || error.message.start_with?('wrong number of arguments') ? 'driver' : 'client'
      end
    end
  end
end
