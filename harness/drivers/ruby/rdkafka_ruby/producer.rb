# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # A producer that waits on each delivery handle.
    class Producer < Client
      WAIT_STEP = 0.01
      # How long a delivery callback that is due after a flush may take to run.
      CALLBACK_GRACE = 0.1

      private

      def on_producer(request)
        @enqueued = []
        @unsettled = []
        @reports = Hash.new(0).compare_by_identity
        @lock = Mutex.new
        @producer = Configuration.create(request, &:producer)
        Protocol::DONE
      end

      def on_send(request)
        records = records_of(request)
        return { results: send_all(records) } unless request[:threads]

        { results: in_threads(records, request[:threads]) { |share| send_all(share) } }
      end

      def on_send_many(request)
        record = arguments(request).merge(topic: request[:topic])
        handles = Array.new(request[:count]) { enqueue(record) }
        handles.each { |handle| handle.is_a?(Exception) ? raise(handle) : handle.wait(**NO_TIMEOUT) }
        forget_settled
        Protocol::DONE
      end

      def send_all(records)
        handles = records.map { |record| enqueue(record) }
        handles.map { |handle| outcome(handle) }.tap { forget_settled }
      end

      def on_enqueue(request)
        @producer.delivery_callback = ->(_report, handle) { @reports[handle] += 1 }
        @enqueued.concat(records_of(request).map { |record| enqueue(record) })
        Protocol::DONE
      end

      # The gem's flush gives up after 5 s, and says so with false.
      def on_flush(_request)
        nil while @producer.flush == false
        reported
      end

      # What the delivery callback has said of each record since the last flush.
      def reported
        deadline = now + CALLBACK_GRACE
        results = @enqueued.slice!(0..).map do |handle|
          next outcome(handle) if handle.is_a?(Exception)

          sleep WAIT_STEP while @reports[handle].zero? && now < deadline
          count = @reports.delete(handle) || 0
          count == 1 ? outcome(handle) : { reports: count }
        end
        { results: results }
      end

      def records_of(request)
        request[:records].map { |recipe| arguments(recipe).merge(topic: request[:topic]) }
      end

      def arguments(recipe)
        headers = Protocol.headers(recipe)
        { payload: Protocol.bytes(recipe[:value]), key: Protocol.bytes(recipe[:key]), partition: recipe[:partition],
          timestamp: recipe[:timestamp], headers: (headers unless headers.empty?) }
      end

      # A handle, or the error. A full queue is waited for as long as something can still leave it.
      # Another thread's record may be in the queue before its handle is known, so one look is not enough.
      def enqueue(record)
        @producer.produce(**record).tap { |handle| @lock.synchronize { @unsettled << handle } }
      rescue Rdkafka::RdkafkaError => e
        return e unless e.code == :queue_full

        forget_settled
        idle_looks = @unsettled.empty? ? (idle_looks || 0) + 1 : 0
        return e if idle_looks > 1

        sleep WAIT_STEP
        retry
      end

      def forget_settled
        @lock.synchronize { @unsettled.shift until @unsettled.empty? || @unsettled.first.pending? }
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
        reported
      end
    end
  end
end
