# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # A member that polls, and is its own rebalance listener.
    class Consumer < Client
      # A poll cannot be interrupted, so this is also the longest that a request waits.
      POLL_MS = 50
      # The library gives one record at a time. Those that are ready together count as one poll, up to this many.
      BATCH = 500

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
        @commit_each_poll = request[:commit_each_poll]
        consumer = Configuration.create(request) do |config|
          config.consumer_rebalance_listener = self
          config.consumer
        end
        consumer.subscribe(*request[:topics])
        @consumer = consumer
        Protocol::DONE
      end

      def poll_until_closing
        loop do
          between_polls
          break if @closing

          resume if @paused_until && now >= @paused_until
          poll
        end
      end

      def poll
        message = @consumer.poll(POLL_MS)
        while message
          @batch << Protocol.record(message, message.payload, message.timestamp)
          message = @batch.size < BATCH && @consumer.poll(0)
        end
      rescue Rdkafka::RdkafkaError => e
        raise if e.code == :fatal

        failed(e) unless e.is_partition_eof?
      ensure
        finish_batch
      end

      def finish_batch
        records = @batch.slice!(0..)
        report(records)
        return unless @commit_each_poll && records.any?

        on_commit({ offsets: records.map { |record| record.merge(offset: record[:offset] + 1) } })
      rescue Rdkafka::RdkafkaError => e
        failed(e)
      end

      def on_commit(request)
        list = Rdkafka::Consumer::TopicPartitionList.new
        request[:offsets].group_by { |position| position[:topic] }.each do |topic, positions|
          list.add_topic_and_partitions_with_offsets(topic, positions.to_h { |one| one.values_at(:partition, :offset) })
        end
        @consumer.commit(list, false)
        Protocol::DONE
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
