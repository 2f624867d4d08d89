#!/usr/bin/env bash
# Lints the Ruby drivers and checks their signatures. Needs Debian's ruby and rubocop.
set -euo pipefail
cd harness/drivers/ruby

rubocop --cache false .
# Debian names the command after the Ruby version.
ruby -e 'load Gem.bin_path("rbs", "rbs")' -- -r logger -r monitor -I sig validate --silent

# `validate` reads only the signatures. This compares them with the methods that the code really has.
ruby -rrbs -rpathname - <<'RUBY'
def shapes(nodes, scope = [])
  nodes.flat_map do |node|
    next [] if node.is_a?(RBS::AST::Declarations::Interface)
    next shapes(node.members, [*scope, node.name]) if node.respond_to?(:members)
    next [] unless node.is_a?(RBS::AST::Members::MethodDefinition)

    type = node.types.first.type
    positional = [type.required_positionals, type.optional_positionals, type.trailing_positionals].map(&:size)
    "#{scope.join('::')} #{node.kind} #{node.name} #{positional} #{type.required_keywords.keys + type.optional_keywords.keys}"
  end
end

code = RBS::Prototype::RB.new
Pathname.glob('**/*.rb').each { |file| code.parse(file.read) }
defined = shapes(code.decls)
declared = Pathname.glob('sig/*.rbs').flat_map { |file| shapes(RBS::Parser.parse_signature(file.read)) }
problems = (defined - declared).map { |shape| "no signature: #{shape}" } +
           (declared - defined).map { |shape| "no such method: #{shape}" }
abort problems.join("\n") if problems.any?
RUBY
