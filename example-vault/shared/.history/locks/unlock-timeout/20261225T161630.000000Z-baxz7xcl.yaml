action: update
at: 2026-12-25T16:16:30Z
by: dev@example.com
agent: default
fact:
  pointer: "LOCKS: unlock-timeout"
  summary: An unlock waits 8 s, then falls back to Bluetooth; never retry it on the server
  content: |
    An unlock command waits 8 seconds for the lock's answer, and then the app falls back to
    Bluetooth. Never retry an unlock on the server: a late retry opens a bike after its
    rider has walked away.
  keywords: bluetooth retry
  importance: 0.8
  author: dev@example.com
  created: 2026-09-14T14:37:00Z
