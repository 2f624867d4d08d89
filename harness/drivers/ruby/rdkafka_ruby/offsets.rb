# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # The gem's lists of partitions with offsets, and what a consumer can find out about offsets.
    module Offsets
      BEGINNING = -2

      class << self
        def list(positions)
          list = Rdkafka::Consumer::TopicPartitionList.new
          positions.group_by { |position| position[:topic] }.each do |topic, all|
            list.add_topic_and_partitions_with_offsets(topic, all.to_h { |one| one.values_at(:partition, :offset) })
          end
          list
        end

        # Where a consumer without a group starts.
        def starts(request)
          list(request[:assign].map { |partition| partition.merge(offset: BEGINNING) })
        end

        # The offset that a list holds for a partition, if any.
        def find(list, place)
          element = list.to_h[place[:topic]]&.find { |one| one.partition == place[:partition] }
          raise Rdkafka::RdkafkaError, element.err if element&.err&.nonzero?

          element&.offset
        end

        def report(consumer, partitions)
          committed = consumer.committed(list(partitions), FOREVER_MS)
          positions = consumer.position(list(partitions)) if consumer.respond_to?(:position)
          partitions.map do |place|
            start, finish = consumer.query_watermark_offsets(place[:topic], place[:partition], FOREVER_MS)
            place.merge(position: positions && find(positions, place), committed: find(committed, place) || -1,
                        start: start, end: finish).compact
          end
        end
      end
    end
  end
end
