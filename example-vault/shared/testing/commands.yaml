# yaml-language-server: $schema=../../fact.schema.json
pointer: "TESTING: commands"
summary: "`make test` for unit tests; `make test-int` needs Docker and takes 6 min"
content: |
  Run `make test` before every push; it takes under a minute. `make test-int` starts
  Postgres, Redis and NATS in Docker and takes about six minutes. CI runs both.
keywords: pytest ci
before:
  - git push
importance: 0.7
author: dev@example.com
created: 2026-04-21T14:40:00Z
