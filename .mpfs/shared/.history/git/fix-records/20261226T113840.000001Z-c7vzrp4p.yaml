action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: fix-records
  summary: check --fix writes the same record in every clone.
  content: The record of a committed hand edit takes its time and author from the commit, not from the clock or the caller. Two clones that both run check --fix then write one identical file, which merges as one. Keep add_record deterministic.
  about:
    - mpfs/features/check/fix.py::_record_edits
  version: 2
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/features/check/fix.py::_record_edits: def f0dca8f7374ee583 5d8799cb1dc88e91
