# frozen_string_literal: true

module Driver
  module RubyKafka
    # The administrative calls of Kafka::Client.
    class Admin < Client
      private

      def on_admin(request)
        @kafka = Options.new(request).kafka
        Protocol::DONE
      end

      def on_create_topic(request)
        @kafka.create_topic(request[:topic], num_partitions: request[:partitions],
                                             replication_factor: request[:replicas], config: config(request))
        Protocol::DONE
      end

      def on_list_topics(_request)
        { names: @kafka.topics }
      end

      def on_add_partitions(request)
        @kafka.create_partitions_for(request[:topic], num_partitions: request[:total])
        Protocol::DONE
      end

      def on_delete_topic(request)
        @kafka.delete_topic(request[:topic])
        Protocol::DONE
      end

      # The default is an empty list of names, which older brokers take to ask for none.
      def on_describe_config(request)
        { config: @kafka.describe_topic(request[:topic], nil) }
      end

      def on_alter_config(request)
        @kafka.alter_topic(request[:topic], config(request))
        Protocol::DONE
      end

      def on_list_groups(_request)
        { names: @kafka.groups }
      end

      def on_describe_group(request)
        group = @kafka.describe_group(request[:group])
        members = group.members.map do |member|
          owned = member.member_assignment.topics.flat_map do |topic, partitions|
            partitions.map { |partition| { topic: topic, partition: partition } }
          end
          { client_id: member.client_id, partitions: owned }
        end
        { state: group.state, members: members }
      end

      # The library asks for all of the group's offsets, so a partition without one is missing.
      def on_list_group_offsets(request)
        committed = @kafka.fetch_group_offsets(request[:group])
        offsets = request[:partitions].map do |place|
          place.merge(committed: committed.dig(place[:topic], place[:partition])&.offset || -1)
        end
        { offsets: offsets }
      end

      def on_close(_request)
        @kafka&.close
        Protocol::DONE
      end

      def config(request)
        (request[:config] || {}).transform_keys(&:to_s)
      end
    end
  end
end
