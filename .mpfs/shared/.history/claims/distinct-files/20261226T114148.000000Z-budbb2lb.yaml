action: update
at: 2026-12-26T11:41:48Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: distinct-files
  content: A distinct record is a file named for the digests of two texts, not a field on a fact. So it merges with no driver and survives moves, and it must never hold a fact's text or id, which a purge or a promotion would leave behind.
  about:
    - mpfs/contradictions/distinct.py::Record
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:55:01Z
  verified:
    mpfs/contradictions/distinct.py::Record: def 6111c73dac41f207 22de187c81724c78
