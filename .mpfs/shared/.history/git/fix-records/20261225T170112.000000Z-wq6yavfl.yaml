action: update
at: 2026-12-25T17:01:12Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: fix-records
  summary: check --fix writes the same record in every clone.
  content: The record of a committed hand edit takes its time and author from the commit, not from the clock or the caller. Two clones that both run check --fix then write one identical file, which merges as one. Keep add_record deterministic.
  about:
    - mpfs/api/fixing.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/api/fixing.py: dd73c95581a23aa2ca07b0a3a58497f9f2f005cb
