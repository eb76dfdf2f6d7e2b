action: edit
at: 2026-12-26T11:48:07Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: pulse
  summary: A heartbeat, not a fixed timeout, tells a slow lock holder from a stopped one.
  content: A thread of a lock's holder keeps touching a folder, and waiters watch that folder's time. A fixed timeout could not tell a long write from a paused or killed process.
  about:
    - mpfs/store/heartbeat.py::Heartbeat
  version: 2
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/heartbeat.py::Heartbeat: def 73c00b831aa00b93 184785497e4f20c6
