# frozen_string_literal: true

module Driver
  module RubyKafka
    # The sync producer: it fills a buffer, which `deliver_messages` sends. It tells no partition and no offset.
    class Producer < Client
      # The library sends its whole buffer as one batch, so an application delivers before a broker would refuse it.
      BATCH_BYTES = 500_000

      private

      def on_producer(request)
        options = Options.new(request)
        @kafka = options.kafka
        @producer = create(options)
        options.refuse_the_rest
        @enqueued = []
        @errors = {}.compare_by_identity
        Protocol::DONE
      end

      def create(options)
        @kafka.producer(**options.take(Kafka::Client, :producer))
      end

      def on_send(request)
        records = records_of(request)
        return { results: send_from_threads(records, request[:threads]) } if request[:threads]

        { results: send_all(records) }
      end

      def on_send_many(request)
        record = arguments(request).merge(topic: request[:topic])
        request[:count].times.each_slice((BATCH_BYTES / (record[:value].bytesize + 1)) + 1) do |batch|
          batch.each { buffer(record) }
          deliver
        end
        { results: results([record]) }
      end

      def send_all(records)
        records.each { |record| buffer(record) }
        deliver
        results(records)
      end

      def send_from_threads(_records, _count)
        raise Unsupported, 'threads may share only the async producer'
      end

      def on_enqueue(request)
        records = records_of(request)
        records.each { |record| buffer(record) }
        @enqueued.concat(records)
        Protocol::DONE
      end

      def on_flush(_request)
        deliver
        { results: results(@enqueued.slice!(0..)) }
      end

      def results(records)
        records.map { |record| @errors.delete(record[:create_time]) || Protocol::DONE }
      end

      def records_of(request)
        request[:records].map { |recipe| arguments(recipe).merge(topic: request[:topic]) }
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

      def buffer(record)
        produce(record)
      rescue Kafka::BufferOverflow => e
        return @errors[record[:create_time]] = { error: Protocol.failure(e) } if @producer.buffer_size.zero?

        deliver
        retry
      end

      # What is still in the buffer has failed. Only DeliveryFailed carries that list, so the producer is asked.
      def deliver
        @producer.deliver_messages
      rescue StandardError => e
        result = { error: Protocol.failure(e) }
        @producer.send(:buffer_messages).each { |message| @errors[message.create_time] = result }
        @producer.clear_buffer
      end

      def on_begin(_request)
        raise Unsupported, 'this producer has no transactions' unless @producer.respond_to?(:begin_transaction)

        @producer.init_transactions unless @initialised
        @initialised = true
        @producer.begin_transaction
        Protocol::DONE
      end

      # The library takes each position from a batch, and knows nothing of the group's metadata.
      def on_send_offsets(request)
        request[:offsets].each do |position|
          batch = Kafka::FetchedBatch.new(**position.slice(:topic, :partition),
                                          messages: [], last_offset: position[:offset] - 1,
                                          highwater_mark_offset: position[:offset], leader_epoch: -1)
          @producer.send_offsets_to_transaction(batch: batch, group_id: request[:group])
        end
        Protocol::DONE
      end

      def on_end(request)
        request[:commit] ? @producer.commit_transaction : @producer.abort_transaction
        Protocol::DONE
      end

      def on_close(_request)
        shut_down if @producer
        @kafka&.close
        { results: results(@enqueued || []) }
      end

      # `shutdown` only disconnects.
      def shut_down
        deliver if @enqueued&.any?
        @producer.shutdown
      end
    end
  end
end
