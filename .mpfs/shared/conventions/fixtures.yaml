# yaml-language-server: $schema=../../fact.schema.json
key: fixtures
content: A fixture in `tests/fixtures/` is what a release really stored. Never remake one; add a new folder beside it.
checks:
  - protect: tests/fixtures/
    committed: true
    level: block
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:50Z
