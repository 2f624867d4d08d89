AllCops:
  # Old libraries need old Rubies.
  TargetRubyVersion: 2.7
  NewCops: enable
  SuggestExtensions: false

# Lengths are left to review, as in the rest of the project.
Metrics:
  Enabled: false
