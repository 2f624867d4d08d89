name: admin-acls
about: An ACL is created, listed and deleted.
suites: [admin]
depends-on: [broker]
requires: [acls]
topics:
  orders: {}
within: 10s
steps:
  - admin: { call: create-acl }
  - admin: { call: describe-acls }
  - admin: { call: delete-acl }
  - admin: { call: describe-acls }
