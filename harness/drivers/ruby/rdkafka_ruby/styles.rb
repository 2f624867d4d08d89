# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # The ways in which a Consumer takes records from the gem.
    module Styles
      # A poll cannot be interrupted, so this is also the longest that a request waits.
      POLL_MS = 50
      # The sleep after a poll with a timeout of 0 that gave nothing.
      IDLE = 0.01
      # The most records in a batch. Without a style, single records that are ready together count as one.
      BATCH = 500
      PACED_BATCH = 10

      # Some releases keep `each_batch` only to say that it is gone. One that has it trips over the blank consumer.
      def self.batch_call
        return :poll_batch if Rdkafka::Consumer.method_defined?(:poll_batch)

        Rdkafka::Consumer.allocate.each_batch
        :each_batch
      rescue NotImplementedError
        nil
      rescue StandardError
        :each_batch
      end

      private

      def read_in_style
        case @style
        when 'handler' then each_message
        when 'batch' then Styles.batch_call == :poll_batch ? poll_batch : each_batch
        when 'zero-timeout' then sleep IDLE if poll(0).zero?
        else poll(POLL_MS)
        end
      end

      # Returns the number of records.
      def poll(timeout_ms)
        most = @style == 'iterator' || @pace_ms ? 1 : BATCH
        count = 0
        while count < most && (message = @consumer.poll(count.zero? ? timeout_ms : 0))
          take(message)
          count += 1
        end
        count
      end

      def poll_batch
        @consumer.poll_batch(POLL_MS, max_items: batch_size).each do |polled|
          polled.is_a?(Exception) ? poll_failed(polled) : take(polled)
        end
      end

      # The gem yields at intervals even with no records, and raises an error after yielding what came before it.
      def each_batch
        @consumer.each_batch(max_items: batch_size, yield_on_error: true) do |messages, error|
          messages.each { |message| take(message) }
          finish_batch
          break unless error || go_on?
        end
      end

      # `each` yields only when it has a record, so requests are carried out just before each of its polls.
      def each_message
        turn = method(:go_on?)
        @consumer.define_singleton_method(:poll) { |timeout_ms| turn.call ? super(timeout_ms) : throw(:closing) }
        catch(:closing) do
          @consumer.each do |message|
            take(message)
            finish_batch
          end
        end
      ensure
        @consumer.singleton_class.remove_method(:poll)
      end

      def batch_size
        @pace_ms ? PACED_BATCH : BATCH
      end
    end
  end
end
