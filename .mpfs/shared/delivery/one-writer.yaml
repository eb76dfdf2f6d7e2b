# yaml-language-server: $schema=../../fact.schema.json
key: one-writer
content: Hooks of one conversation run at once, so delivery reads its state, decides, and saves only if nobody else has; otherwise it decides again. Never search while holding that database's lock, as a stopped server would block every hook. A hold that cannot be saved is not made, or it would refuse the command for ever.
about:
  - mpfs/delivery/turn.py::deliver
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T17:01:14Z
verified:
  mpfs/delivery/turn.py::deliver: def 0efeacddc4aa74e5 36228d8445a52bb5
