# frozen_string_literal: true

module Driver
  module RubyKafka
    # The async producer. It never tells an outcome, so a record that it accepts is reported as sent.
    class AsyncProducer < Producer
      # How long the application waits for room in the queue before it takes BufferOverflow for an answer.
      PATIENCE = 5
      RETRY_STEP = 0.02

      # Older workers pass keywords as a hash, which only Ruby 2 converts. Without this they die at the first record.
      module Ruby2Keywords
        def produce(value, options = {})
          super(value, **options)
        end
      end

      private

      def create(options)
        chosen = options.take(Kafka::Client, :async_producer).merge(options.take(Kafka::Client, :producer))
        @delivers_itself = chosen.values_at(:delivery_threshold, :delivery_interval).compact.any?(&:positive?)
        @kafka.async_producer(**chosen).tap do |producer|
          worker = producer.instance_variable_get(:@worker)
          old = worker.method(:produce).parameters.map(&:first) == [:rest]
          worker.instance_variable_get(:@producer).extend(Ruby2Keywords) if old
        end
      end

      def buffer(record)
        produce(record)
        @full_since = nil
      rescue Kafka::BufferOverflow => e
        full_since = @full_since ||= now
        return @errors[record[:create_time]] = { error: Protocol.failure(e) } if now > full_since + PATIENCE

        sleep RETRY_STEP
        retry
      end

      # With neither a threshold nor an interval, nothing is sent until the application asks.
      def deliver
        @producer.deliver_messages unless @delivers_itself
      end

      def send_from_threads(records, count)
        in_threads(records, count) { |share| send_all(share) }
      end

      def on_flush(_request)
        raise Unsupported, "the async producer's deliver_messages does not wait"
      end

      # `shutdown` delivers what is queued.
      def shut_down
        @producer.shutdown
      end
    end
  end
end
