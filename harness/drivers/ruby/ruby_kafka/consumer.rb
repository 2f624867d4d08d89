# frozen_string_literal: true

module Driver
  module RubyKafka
    # A member that reads with `each_batch` or `each_message`. The library does not tell it its partitions.
    class Consumer < Client
      # What the application's handler raises at `fail_at`.
      class HandlerFailure < StandardError; end

      # An error that ends the fetcher's thread, such as for a missing codec, is raised in the main thread, where an
      # application consumes. Here that thread serves all clients, so the error goes to the fetcher's own consumer.
      module ContainedFetcher
        private

        def loop
          super
        rescue StandardError, ScriptError => e
          queue << [:exception, e]
          Thread.exit
        end
      end
      Kafka::Fetcher.prepend(ContainedFetcher) if defined?(Kafka::Fetcher)

      private

      def on_consumer(request)
        options = Options.new(request)
        @kafka = options.kafka
        consumer = @kafka.consumer(**options.take(Kafka::Client, :consumer), group_id: request[:group])
        subscription = options.take(Kafka::Consumer, :subscribe)
        @fetching = options.take(Kafka::Consumer, :each_batch)
        options.refuse_the_rest
        @subscribe = -> { subscribe(consumer, request, subscription) }
        @commit_each_poll, @style, @pace_ms, @fail_at = request.values_at(:commit_each_poll, :style, :pace_ms, :fail_at)
        @keyed_only = request[:keyed_only]
        @last_reported = {}
        @consumer = consumer
        Protocol::DONE
      end

      def subscribe(consumer, request, options)
        topics = request[:pattern] ? [Regexp.new(request[:pattern])] : request[:topics]
        topics.each { |topic| consumer.subscribe(topic, **options) }
        request[:start_at]&.each { |position| on_seek(position) }
      end

      def poll_until_closing
        # This already talks to the cluster, so the reply does not wait for it.
        @subscribe.call
        interpose
        # A batch has no limit on its records, so a slow application takes them singly.
        @style == 'handler' || (@pace_ms && !@style) ? read_messages : read_batches
      end

      def read_batches
        @consumer.each_batch(**@fetching) { |batch| process(batch.messages) if batch.messages.any? }
      end

      # A failure ends the library's loop, and the application enters it again.
      def read_messages
        @consumer.each_message(**@fetching) do |message|
          if message.offset == @fail_at
            @fail_at = nil
            raise HandlerFailure
          end
          process([message])
          between_fetches if @pace_ms
        end
      rescue Kafka::ProcessingError => e
        e.cause.is_a?(HandlerFailure) ? retry : raise
      end

      def process(messages)
        reported = @keyed_only ? messages.select(&:key) : messages
        work_on(reported.map { |message| Protocol.record(message, message.value, message.create_time) })
        last = messages.last
        @last_reported[[last.topic, last.partition]] = last
        commit_through(last) if @commit_each_poll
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

      def commit_through(message)
        @consumer.mark_message_as_processed(message)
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

      # Without automatic marking, it is the application that tells the library what it has consumed.
      def on_commit_position(_request)
        @last_reported.each_value { |message| @consumer.mark_message_as_processed(message) }
        @consumer.commit_offsets
        Protocol::DONE
      end

      def on_seek(request)
        @last_reported.delete(request.values_at(:topic, :partition))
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
