# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # The gem's admin client.
    class Admin < Client
      # An admin client is a producer to librdkafka, and with these settings it would ask for a producer id.
      PRODUCER_ONLY = %i[transactional.id enable.idempotence enable.gapless.guarantee].freeze
      # The protocol's numbers, which not every release of the gem names.
      TOPIC = 2
      LITERAL = 3
      SET = 0
      OPERATIONS = %w[unknown any all read write create delete alter describe cluster_action describe_configs
                      alter_configs idempotent_write].freeze
      PERMISSIONS = %w[unknown any deny allow].freeze

      private

      def on_admin(request)
        settings = request[:settings]&.reject { |name, _| PRODUCER_ONLY.include?(name) }
        @admin = Configuration.create(request.merge(settings: settings), &:admin)
        Protocol::DONE
      end

      def on_create_topic(request)
        config = (request[:config] || {}).transform_keys(&:to_s)
        done(@admin.create_topic(*request.values_at(:topic, :partitions, :replicas), config))
      end

      def on_list_topics(_request)
        { names: @admin.metadata(nil, FOREVER_MS).topics.map { |topic| topic[:topic_name] } }
      end

      def on_add_partitions(request)
        done(@admin.create_partitions(request[:topic], request[:total]))
      end

      def on_delete_topic(request)
        done(@admin.delete_topic(request[:topic]))
      end

      def on_describe_config(request)
        entries = @admin.describe_configs([resource(request)]).wait(**NO_TIMEOUT).resources.flat_map(&:configs)
        { config: entries.to_h { |entry| [entry.name, entry.value] } }
      end

      def on_alter_config(request)
        configs = request[:config].map { |name, value| { name: name.to_s, value: value, op_type: SET } }
        done(@admin.incremental_alter_configs([resource(request).merge(configs: configs)])).merge(incremental: true)
      end

      def on_list_offsets(request)
        starts, ends = %i[earliest latest].map { |spec| offsets_at(request[:partitions], spec) }
        { offsets: request[:partitions].map { |place| place.merge(start: starts[place], end: ends[place]) } }
      end

      def on_create_acl(request)
        done(@admin.create_acl(**acl(request, '*', 'read', 'allow')))
      end

      def on_describe_acls(request)
        acls = @admin.describe_acl(**acl(request, nil, 'any', 'any')).wait(**NO_TIMEOUT).acls.map do |one|
          { topic: one.matching_acl_resource_name, principal: one.matching_acl_principal,
            operation: OPERATIONS.fetch(one.matching_acl_operation, 'unknown'),
            permission: PERMISSIONS.fetch(one.matching_acl_permission_type, 'unknown') }
        end
        { acls: acls }
      end

      def on_delete_acl(request)
        done(@admin.delete_acl(**acl(request, '*', 'read', 'allow')))
      end

      def on_close(_request)
        @admin&.close
        Protocol::DONE
      end

      def done(handle)
        handle.wait(**NO_TIMEOUT)
        Protocol::DONE
      end

      def resource(request)
        { resource_type: TOPIC, resource_name: request[:topic] }
      end

      def acl(request, host, operation, permission)
        resource(request).merge(resource_pattern_type: LITERAL, principal: request[:principal], host: host,
                                operation: OPERATIONS.index(operation), permission_type: PERMISSIONS.index(permission))
      end

      def offsets_at(partitions, spec)
        query = partitions.map { |place| place.merge(offset: spec) }.group_by { |place| place[:topic] }
        found = @admin.list_offsets(query).wait(**NO_TIMEOUT).offsets
        found.to_h { |one| [one.slice(:topic, :partition), one[:offset]] }
      end
    end
  end
end
