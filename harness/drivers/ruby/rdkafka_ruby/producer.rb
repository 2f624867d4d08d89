# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # A producer that waits on each delivery handle.
    class Producer < Client
      FULL_QUEUE_WAIT = 0.01
      WAIT_OPTIONS = Rdkafka::AbstractHandle.instance_method(:wait).parameters.map(&:last)
      # Deadlines are the harness's business.
      NO_TIMEOUT = { (WAIT_OPTIONS.include?(:max_wait_timeout_ms) ? :max_wait_timeout_ms : :max_wait_timeout) => nil }
                   .freeze

      private

      def on_producer(request)
        @producer = Configuration.create(request, &:producer)
        Protocol::DONE
      end

      def on_send(request)
        records = request[:records].map { |recipe| arguments(recipe).merge(topic: request[:topic]) }
        @unsettled = []
        handles = records.map { |record| enqueue(record) }
        { results: handles.map { |handle| outcome(handle) } }
      end

      def arguments(recipe)
        headers = Protocol.headers(recipe)
        { payload: Protocol.bytes(recipe[:value]), key: Protocol.bytes(recipe[:key]), partition: recipe[:partition],
          timestamp: recipe[:timestamp], headers: (headers unless headers.empty?) }
      end

      # A handle, or the error. A full queue is waited for as long as something can still leave it.
      def enqueue(record)
        @unsettled.shift while @unsettled.first && !@unsettled.first.pending?
        @producer.produce(**record).tap { |handle| @unsettled << handle }
      rescue Rdkafka::RdkafkaError => e
        return e unless e.code == :queue_full && @unsettled.any?

        sleep FULL_QUEUE_WAIT
        retry
      end

      def outcome(handle)
        return { error: Protocol.failure(handle) } if handle.is_a?(Exception)

        report = handle.wait(**NO_TIMEOUT)
        { partition: report.partition, offset: (report.offset unless report.offset.negative?) }
      rescue Rdkafka::RdkafkaError => e
        { error: Protocol.failure(e) }
      end

      def on_close(_request)
        @producer&.close
        Protocol::DONE
      end
    end
  end
end
