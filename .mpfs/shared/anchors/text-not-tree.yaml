# yaml-language-server: $schema=../../fact.schema.json
key: text-not-tree
content: "A definition is compared by its text, not its syntax tree, so a reformat or a new comment inside it makes a fact stale. That is deliberate: a comment may be what the fact is about, and a missed change is worse than a flag."
about:
  - mpfs/anchors/definitions.py::Definitions.text
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:20:59Z
verified:
  mpfs/anchors/definitions.py::Definitions.text: def ce9edcb399d1331d b95f27691d0d60f8
