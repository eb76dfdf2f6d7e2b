# yaml-language-server: $schema=../../fact.schema.json
pointer: "LOCKS: unlock-timeout"
summary: An unlock waits 8 s, then falls back to Bluetooth; never retry it on the server
content: |
  An unlock command waits 8 seconds for the lock's answer, and then the app falls back to
  Bluetooth. Never retry an unlock on the server: a late retry opens a bike after its
  rider has walked away.
keywords: bluetooth retry
about:
  - example-vault/code/locks.py::UNLOCK_TIMEOUT_S
importance: 0.8
version: 2
author: dev@example.com
created: 2026-09-14T14:37:00Z
verified:
  example-vault/code/locks.py::UNLOCK_TIMEOUT_S: def c97e515f0a9c546b 7bc7ecaa3fb20b0b
