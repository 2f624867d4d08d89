# frozen_string_literal: true

module Driver
  module RubyKafka
    # A member that reads with `each_batch`. The library does not tell it its partitions.
    class Consumer < Client
      private

      def on_consumer(request)
        options = Options.new(request)
        @kafka = options.kafka
        consumer = @kafka.consumer(**options.take(Kafka::Client, :consumer), group_id: request[:group])
        subscription = options.take(Kafka::Consumer, :subscribe)
        @fetching = options.take(Kafka::Consumer, :each_batch)
        options.refuse_the_rest
        @subscribe = -> { request[:topics].each { |topic| consumer.subscribe(topic, **subscription) } }
        @commit_each_poll = request[:commit_each_poll]
        @consumer = consumer
        Protocol::DONE
      end

      def poll_until_closing
        # This already talks to the cluster, so the reply does not wait for it.
        @subscribe.call
        interpose
        @consumer.each_batch(**@fetching) do |batch|
          report(batch.messages.map { |message| Protocol.record(message, message.value, message.create_time) })
          commit_batch(batch) if @commit_each_poll && batch.messages.any?
        end
      end

      # The library owns the loop, yields only when it has records, and is not safe to call from another thread.
      # So requests are carried out just before each of its fetches.
      def interpose
        turn = method(:between_fetches)
        @consumer.define_singleton_method(:fetch_batches) { |**options| turn.call ? super(**options) : [] }
      end

      # Whether to go on.
      def between_fetches
        between_polls
        @consumer.stop if @closing
        !@closing
      end

      def commit_batch(batch)
        @consumer.mark_message_as_processed(batch.messages.last)
        @consumer.commit_offsets
      rescue Kafka::Error => e
        failed(e)
      end

      def on_commit(request)
        request[:offsets].each do |position|
          last = Position.new(position[:topic], position[:partition], position[:offset] - 1)
          @consumer.mark_message_as_processed(last)
        end
        @consumer.commit_offsets
        Protocol::DONE
      end

      def on_seek(request)
        @consumer.seek(*request.values_at(:topic, :partition, :offset))
        Protocol::DONE
      end

      def on_stall(request)
        raise Unsupported, 'ruby-kafka goes on fetching from a paused partition until it rejoins' if request[:pause]

        stall(request[:ms])
        Protocol::DONE
      end

      # The loop has left the group on its way out.
      def on_close(_request)
        @kafka&.close
        Protocol::DONE
      end
    end
  end
end
