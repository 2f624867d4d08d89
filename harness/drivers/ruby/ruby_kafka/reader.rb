# frozen_string_literal: true

module Driver
  module RubyKafka
    # A consumer without a group. It calls `fetch_messages` for one partition at a time, and keeps its own place.
    class Reader < Client
      # Each idle partition holds up the others for this long, where the settings do not choose.
      MAX_WAIT = 0.05

      private

      def on_consumer(request)
        options = Options.new(request)
        kafka = options.kafka
        @fetching = { max_wait_time: MAX_WAIT, **options.take(Kafka::Client, :fetch_messages) }
        # These are about a group, which this consumer does not have.
        options.take(Kafka::Client, :consumer)
        %i[subscribe each_batch].each { |call| options.take(Kafka::Consumer, call) }
        options.refuse_the_rest
        @pace_ms = request[:pace_ms]
        @next_offsets = request[:assign].to_h { |place| [place, :earliest] }
        request[:start_at]&.each { |position| on_seek(position) }
        @consumer = kafka
        Protocol::DONE
      end

      def poll_until_closing
        @next_offsets.keys.cycle do |place|
          between_polls
          break if @closing

          fetch(place)
        end
      end

      def fetch(place)
        messages = @consumer.fetch_messages(**place, offset: @next_offsets[place], **@fetching)
        work_on(messages.map { |message| Protocol.record(message, message.value, message.create_time) })
        @next_offsets[place] = messages.last.offset + 1 if messages.any?
      end

      def on_seek(request)
        @next_offsets[request.slice(:topic, :partition)] = request[:offset]
        Protocol::DONE
      end

      def on_close(_request)
        @consumer&.close
        Protocol::DONE
      end
    end
  end
end
