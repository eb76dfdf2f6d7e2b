# yaml-language-server: $schema=../fact.schema.json
key: sync.personal-files
content: A personal rule file, such as `CLAUDE.local.md`, changes no committed fact in a sync unless it is named with `--scope`. Each person has a different file of that name, so a shared fact with that `source` may be from somebody else's.
about:
  - mpfs/transfer/comparison.py::_spare_the_teams
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T16:21:07Z
verified:
  mpfs/transfer/comparison.py::_spare_the_teams: def 05ee40e095bddfcc e77e850667913f37
