# frozen_string_literal: true

# The driver for ruby-kafka and rdkafka-ruby, as docs/driver-protocol.md and docs/driver-features.md describe it.
# Usage: driver.rb LIBRARY [GEM:VERSION ...]

library, *gems = ARGV
# Before anything is required, so that no other version of these gets in first.
gems.each { |spec| gem(*spec.split(':')) }

require_relative 'host'
require_relative library.tr('-', '_')

Driver::Host.new(library, library == 'ruby-kafka' ? Driver::RubyKafka : Driver::RdkafkaRuby).run
