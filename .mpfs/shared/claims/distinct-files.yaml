# yaml-language-server: $schema=../../fact.schema.json
key: distinct-files
content: A distinct record is a file named for the digests of two texts, not a field on a fact. So it merges with no driver and survives moves, and it must never hold a fact's text or id, which a purge or a promotion would leave behind.
about:
  - mpfs/contradictions/distinct.py::BothHold
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:55:01Z
verified:
  mpfs/contradictions/distinct.py::BothHold: def d2cc67d655100ff0 70325917104166c0
