# frozen_string_literal: true

module Driver
  module RdkafkaRuby
    # From a request to a client of the gem.
    module Configuration
      PROTOCOLS = %w[plaintext ssl sasl_plaintext sasl_ssl].freeze

      class << self
        # Yields the configuration, from which the block creates the client.
        def create(request)
          tls, sasl = (request[:security] || {}).values_at(:tls, :sasl)
          ours = { 'bootstrap.servers': request[:bootstrap], 'client.id': request[:client],
                   'group.id': request[:group], **security(tls, sasl) }
          client = yield Rdkafka::Config.new((request[:settings] || {}).merge(ours.compact))
          give_token(client, sasl) if sasl && sasl[:token]
          client
        rescue Rdkafka::Config::ConfigError => e
          # A refused value is the application's error.
          raise unless e.message.match?(/No such configuration property|not supported in this build/)

          raise Unsupported, e.message, cause: nil
        end

        private

        def security(tls, sasl)
          return {} unless tls || sasl

          protocol = PROTOCOLS[(tls ? 1 : 0) + (sasl ? 2 : 0)]
          tls ||= {}
          { 'security.protocol': protocol, 'ssl.ca.location': tls[:ca], 'ssl.certificate.location': tls[:cert],
            'ssl.key.location': tls[:key], 'ssl.key.password': tls[:key_password], **login(sasl) }
        end

        def login(sasl)
          return {} unless sasl

          credentials = { 'sasl.username': sasl[:username], 'sasl.password': sasl[:password] } if sasl[:password]
          if sasl[:keytab]
            # Tickets come from KRB5_CLIENT_KTNAME. A kinit for each client would empty the cache under the others.
            credentials = { 'sasl.kerberos.principal': sasl[:username], 'sasl.kerberos.keytab': sasl[:keytab],
                            'sasl.kerberos.service.name': sasl[:service], 'sasl.kerberos.kinit.cmd': 'true' }
          end
          { 'sasl.mechanisms': sasl[:mechanism], **(credentials || {}) }
        end

        def give_token(client, sasl)
          raise Unsupported, 'this release cannot be given a token' unless client.respond_to?(:oauthbearer_set_token)

          client.oauthbearer_set_token(token: sasl[:token], lifetime_ms: sasl[:token_expires_ms],
                                       principal_name: sasl[:username])
        end
      end
    end
  end
end
