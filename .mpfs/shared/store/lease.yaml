# yaml-language-server: $schema=../../fact.schema.json
key: lease
summary: The write lock is a folder that a waiter takes over by renaming it.
content: "The right to write is a folder under private/.work, not a system lock. Every change must be a rename into or out of that folder: a waiter takes over by renaming it, so a paused holder can do no harm when it wakes. A write that bypasses the folder loses that safety."
about:
  - mpfs/store/lease.py
created: 2026-12-25T07:04:56Z
verified:
  mpfs/store/lease.py: f95ad3fe5769460031fc2acc65ff4abcce1514a6
