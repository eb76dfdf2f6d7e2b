# yaml-language-server: $schema=../../fact.schema.json
key: one-index
content: Other vaults are rows of the nearest vault's index, under a path prefix and with audiences of their own, so one ranking needs no merging. request.audiences and request.visible see the nearest vault alone; only facts.everywhere widens a filter. Key usage and conversations by row.path, which is unique, and never by fact.path, which is not.
about:
  - mpfs/model/layer.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:25:44Z
verified:
  mpfs/model/layer.py: "47ffb636efe637db33f1bead0d299d2bbfff0369"
