action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: background
  content: A path or a command shares words with most of a project's rules, so their relevance counts only above the vault's mean. The thresholds were chosen on four projects' rule files; run benchmarks/replay.py with and without a start budget after changing one, or the gate's scale.
  about:
    - mpfs/features/delivery/bearing.py::_standing_out
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T17:01:15Z
  verified:
    mpfs/features/delivery/bearing.py::_standing_out: def e14e5c4a72c20c59 44a87fc63408975e
