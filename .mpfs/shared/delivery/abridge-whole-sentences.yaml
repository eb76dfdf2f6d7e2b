# yaml-language-server: $schema=../../fact.schema.json
key: abridge-whole-sentences
content: A due rule is never given as a label-style summary, which can drop the order itself. A long passage is abridged by whole sentences, and keeps each one that gives an order or says no.
about:
  - mpfs/text/labels.py::abridged
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T16:05:39Z
verified:
  mpfs/text/labels.py::abridged: def 0525bccab4c3930e f0549123b11387b1
