# yaml-language-server: $schema=../../fact.schema.json
key: background
content: A path or a command shares words with most of a project's rules, so their relevance counts only above the vault's mean. The thresholds were chosen on four projects' rule files; run benchmarks/replay.py with and without a start budget after changing one, or the gate's scale.
about:
  - mpfs/delivery/relevant.py::_standing_out
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T17:01:15Z
verified:
  mpfs/delivery/relevant.py::_standing_out: def aa3d843284f08b9b d123b47a1dc5be0f
