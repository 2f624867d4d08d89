# frozen_string_literal: true

require_relative 'protocol'

module Driver
  # One producer, consumer or admin client, which carries out its requests in order on its own thread.
  # A subclass has a method `on_VERB` for each verb that it knows.
  class Client
    STALL_STEP = 0.02

    attr_reader :name

    def initialize(name)
      @name = name
      @requests = Queue.new
      @closed = false
      @stalled_until = 0.0
    end

    def <<(request)
      @requests << request
    end

    def serve
      answer(@requests.pop)
      consume if @consumer
      answer(@requests.pop) until @closed
    end

    def failed(error, fatal: false)
      event('error', fatal: fatal, error: Protocol.failure(error))
    end

    private

    def answer(request)
      verb = "on_#{request[:op].tr('-', '_')}"
      raise Unsupported, "this client cannot #{request[:op]}" unless respond_to?(verb, true)

      @closed = request[:op] == 'close'
      Protocol.emit({ id: request[:id], ok: send(verb, request) })
    rescue StandardError, ScriptError => e
      Protocol.emit({ id: request[:id], error: Protocol.failure(e) })
    end

    # Answers what has come in between two polls, and sits out a stall. A request to close is kept for later.
    def between_polls
      until @closing
        if !@requests.empty?
          request = @requests.pop
          request[:op] == 'close' ? @closing = request : answer(request)
        elsif now < @stalled_until then sleep STALL_STEP
        else
          break
        end
      end
    end

    # An ordinary application stops consuming when its loop raises.
    def consume
      poll_until_closing
    rescue StandardError, ScriptError => e
      failed(e, fatal: true)
    ensure
      answer(@closing) if @closing
    end

    def stall(milliseconds)
      @stalled_until = now + (milliseconds / 1000.0)
    end

    # Record i goes to thread i modulo `count`. The block turns one thread's records into their results.
    def in_threads(records, count)
      shares = records.group_by.with_index { |_, index| index % count }.values
      results = shares.map { |share| Thread.new { yield share } }.map(&:value)
      records.each_index.map { |index| results[index % count][index / count] }
    end

    # Reports the records, and spends `pace_ms` on each.
    def work_on(records)
      return report(records) unless @pace_ms

      records.each do |record|
        report([record])
        sleep @pace_ms / 1000.0
      end
    end

    # A consumer answers requests only when it has reported all that it was given.
    def on_settle(_request)
      Protocol::DONE
    end

    def report(records)
      records.each_slice(Protocol::MAX_RECORDS) { |slice| event('records', records: slice) }
    end

    def event(kind, **fields)
      Protocol.emit({ event: kind, client: @name, **fields })
    end

    def now
      Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end
