# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # A member that polls, and is its own rebalance listener.
    class Consumer < Client
      include Styles

      # Older releases pass the consumer before the list.
      def on_partitions_assigned(*, list)
        finish_batch
        own(@owned | pairs(list))
        pause if @paused_until
      end

      def on_partitions_revoked(*, list)
        finish_batch
        own(@owned - pairs(list))
      end

      private

      def on_consumer(request)
        @owned = []
        @paused = []
        @batch = []
        @keyed_only = request[:keyed_only]
        @commit_each_poll, @style, @pace_ms = request.values_at(:commit_each_poll, :style, :pace_ms)
        consumer = Configuration.create(request) do |config|
          config.consumer_rebalance_listener = self
          config.consumer
        end
        subscribe(consumer, request)
        @consumer = consumer
        Protocol::DONE
      end

      def subscribe(consumer, request)
        return consumer.assign(Offsets.starts(request)) if request[:assign]

        # The caret is what tells librdkafka a pattern from a name.
        consumer.subscribe(*(request[:pattern]&.sub(/\A\^?/, '^') || request[:topics]))
      end

      def poll_until_closing
        read while go_on?
      end

      # Carries out what has come in, and tells whether to poll again.
      def go_on?
        between_polls
        resume if @paused_until && now >= @paused_until
        !@closing
      end

      def read
        read_in_style
      rescue Rdkafka::RdkafkaError => e
        poll_failed(e)
      ensure
        finish_batch
      end

      def poll_failed(error)
        raise error if error.code == :fatal

        failed(error) unless error.is_partition_eof?
      end

      def take(message)
        @batch << Protocol.record(message, message.payload, message.timestamp) if message.key || !@keyed_only
      end

      def finish_batch
        records = @batch.slice!(0..)
        work_on(records)
        return unless @commit_each_poll && records.any?

        on_commit({ offsets: records.map { |record| record.merge(offset: record[:offset] + 1) } })
      rescue Rdkafka::RdkafkaError => e
        failed(e)
      end

      def on_commit(request)
        @consumer.commit(Offsets.list(request[:offsets]), false)
        Protocol::DONE
      end

      # librdkafka's manual says that having nothing new to commit is not an error.
      def on_commit_position(_request)
        @consumer.commit
        Protocol::DONE
      rescue Rdkafka::RdkafkaError => e
        e.code == :no_offset ? Protocol::DONE : raise
      end

      def on_report_offsets(request)
        { offsets: Offsets.report(@consumer, request[:partitions]) }
      end

      def on_seek_by_time(request)
        found = @consumer.offsets_for_times(Offsets.list([request.merge(offset: request[:timestamp])]), FOREVER_MS)
        on_seek(request.merge(offset: Offsets.find(found, request)))
      end

      def on_seek(request)
        @consumer.seek(Position.new(*request.values_at(:topic, :partition, :offset)))
        Protocol::DONE
      end

      def on_stall(request)
        if request[:pause]
          @paused_until = now + (request[:ms] / 1000.0)
          pause
        else
          stall(request[:ms])
        end
        Protocol::DONE
      end

      def on_close(_request)
        @consumer&.close
        Protocol::DONE
      end

      def pause
        @paused << @consumer.assignment
        @consumer.pause(@paused.last)
      end

      def resume
        @paused_until = nil
        @consumer.resume(@paused.pop) while @paused.any?
      end

      def own(partitions)
        @owned = partitions
        event('assignment', partitions: partitions)
      end

      def pairs(list)
        list.to_h.flat_map { |topic, all| Array(all).map { |one| { topic: topic, partition: one.partition } } }
      end
    end
  end
end
