action: update
at: 2026-12-25T17:01:14Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: name-encoding
  summary: The encoding of keys into file names is frozen.
  content: How keys, namespaces and agents become file names is part of format 1. Changing slug, digest or the safe pattern makes two versions put one key in two files. docs/format.md is the specification.
  about:
    - mpfs/store/names.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/names.py: e7aca2875e0c2b494a2796c3a0ccdeb067e8764f
