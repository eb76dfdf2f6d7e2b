# yaml-language-server: $schema=../../fact.schema.json
key: labels
content: A derived label keeps the opening word, the main clause's negation and what governs a rule, and quotes text that is not English. Picking the most telling words turned "Don't raise dependency floors" into "raise dependency". The catalog stores labels, so raise its VERSION when they change.
about:
  - mpfs/text/labels.py::_gist
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:42:40Z
verified:
  mpfs/text/labels.py::_gist: def 29127d94a6d75c8a 23541a19e70f4351
