# frozen_string_literal: true

require_relative 'client'

module Driver
  # The threads of one client. Those that its library starts inherit the group, so a callback can find its client.
  class Threads < ThreadGroup
    attr_reader :client

    def self.current_client
      group = Thread.current.group
      group.client if group.is_a?(self)
    end

    def initialize(client)
      super()
      @client = client
    end

    def start
      Thread.new do
        Thread.current.abort_on_exception = true
        add(Thread.current)
        client.serve
      end
    end
  end

  # Reads requests and hands each to its client.
  class Host
    def initialize(name, library)
      @name = name
      @library = library
      @clients = {}
    end

    def run
      Protocol.emit({ event: 'hello', protocol: 1, library: @name, runtime: "Ruby #{RUBY_VERSION}", **@library.hello })
      $stdin.set_encoding(Encoding::UTF_8).each_line { |line| route(JSON.parse(line, symbolize_names: true)) }
      exit!(0)
    rescue StandardError, ScriptError => e
      # An ordinary exit would wait for each client's `ensure` clauses, and a crash would look like a hang.
      warn e.full_message
      exit!(1)
    end

    private

    def route(request)
      name = request[:client]
      case request[:op]
      when 'ping' then return Protocol.emit({ id: request[:id], ok: Protocol::DONE })
      when 'collect-garbage' then return collect_garbage(request)
      when 'producer', 'consumer', 'admin' then Threads.new(@clients[name] = @library.client(request)).start
      end
      client = request[:op] == 'close' ? @clients.delete(name) : @clients[name]
      client ? client << request : refuse(request)
    end

    def collect_garbage(request)
      GC.start
      Protocol.emit({ id: request[:id], ok: Protocol::DONE })
    end

    def refuse(request)
      known = %w[send begin end commit seek stall close].include?(request[:op])
      error = { kind: known ? 'driver' : 'unsupported', message: known ? 'no such client' : 'no such verb' }
      Protocol.emit({ id: request[:id], error: error })
    end
  end
end
