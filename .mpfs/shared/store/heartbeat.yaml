# yaml-language-server: $schema=../../fact.schema.json
key: pulse
summary: A heartbeat, not a fixed timeout, tells a slow lock holder from a stopped one.
content: A thread of a lock's holder keeps touching a folder, and waiters watch that folder's time. A fixed timeout could not tell a long write from a paused or killed process.
about:
  - mpfs/store/lease.py::Heartbeat
version: 3
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/lease.py::Heartbeat: def bb2b5d183a5bfa34 f95ad3fe57694600
