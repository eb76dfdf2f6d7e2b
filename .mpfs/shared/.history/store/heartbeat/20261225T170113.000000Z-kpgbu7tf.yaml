action: update
at: 2026-12-25T17:01:13Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: pulse
  summary: A heartbeat, not a fixed timeout, tells a slow lock holder from a stopped one.
  content: A thread of a lock's holder keeps touching a folder, and waiters watch that folder's time. A fixed timeout could not tell a long write from a paused or killed process.
  about:
    - mpfs/store/pulse.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/pulse.py: bb9b776b11c657bdcd71c12c0a305859b4b17e54
