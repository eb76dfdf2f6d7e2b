# yaml-language-server: $schema=../../fact.schema.json
key: fix-records
summary: check --fix writes the same record in every clone.
content: The record of a committed hand edit takes its time and author from the commit, not from the clock or the caller. Two clones that both run check --fix then write one identical file, which merges as one. Keep add_record deterministic.
about:
  - mpfs/review/fix.py::_record_edits
version: 3
created: 2026-12-25T07:04:58Z
verified:
  mpfs/review/fix.py::_record_edits: def 88cb82327cd06c99 860d4a7c39c18a32
