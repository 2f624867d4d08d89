# frozen_string_literal: true

module Driver
  module RubyKafka
    # The sync producer: it fills a buffer, which `deliver_messages` sends. It tells no partition and no offset.
    class Producer < Client
      private

      def on_producer(request)
        options = Options.new(request)
        @kafka = options.kafka
        @producer = create(options)
        options.refuse_the_rest
        Protocol::DONE
      end

      def create(options)
        @kafka.producer(**options.take(Kafka::Client, :producer))
      end

      def on_send(request)
        records = request[:records].map { |recipe| arguments(recipe).merge(topic: request[:topic]) }
        errors = {}.compare_by_identity
        records.each { |record| buffer(record, errors) }
        deliver(errors)
        { results: records.map { |record| errors.fetch(record[:create_time], Protocol::DONE) } }
      end

      # The library keeps each record's `create_time` object, by which its failure is traced back to it.
      def arguments(recipe)
        # The middle of the millisecond, as the library goes through a float and then rounds down.
        time = recipe[:timestamp] ? Time.at((recipe[:timestamp] + 0.5r) / 1000) : Time.now
        record = { value: Protocol.bytes(recipe[:value]), key: Protocol.bytes(recipe[:key]),
                   partition: recipe[:partition], create_time: time }
        headers = Protocol.headers(recipe)
        return record if headers.empty?
        return record.merge(headers: headers) if RubyKafka.keywords(Kafka::Producer, :produce).include?(:headers)

        raise Unsupported, "ruby-kafka #{Kafka::VERSION} has no headers"
      end

      def produce(record)
        @producer.produce(record[:value], **record.reject { |name, _| name == :value })
      end

      def buffer(record, errors)
        produce(record)
      rescue Kafka::BufferOverflow => e
        return errors[record[:create_time]] = { error: Protocol.failure(e) } if @producer.buffer_size.zero?

        deliver(errors)
        retry
      end

      # What is still in the buffer has failed. Only DeliveryFailed carries that list, so the producer is asked.
      def deliver(errors)
        @producer.deliver_messages
      rescue StandardError => e
        result = { error: Protocol.failure(e) }
        @producer.send(:buffer_messages).each { |message| errors[message.create_time] = result }
        @producer.clear_buffer
      end

      def on_begin(_request)
        raise Unsupported, 'this producer has no transactions' unless @producer.respond_to?(:begin_transaction)

        @producer.init_transactions unless @initialised
        @initialised = true
        @producer.begin_transaction
        Protocol::DONE
      end

      def on_end(request)
        request[:commit] ? @producer.commit_transaction : @producer.abort_transaction
        Protocol::DONE
      end

      def on_close(_request)
        @producer&.shutdown
        @kafka&.close
        Protocol::DONE
      end
    end
  end
end
