# yaml-language-server: $schema=../../fact.schema.json
pointer: "DEV: no-force-push"
summary: Never force-push; use --force-with-lease on your own branch
content: Never force-push, as reviewers lose their place. On your own branch, use --force-with-lease.
before:
  - git push --force
  - git push -f
hold: true
author: dev@example.com
created: 2026-06-04T12:30:00Z
