action: verify
at: 2026-12-31T16:05:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: one-writer
  content: Hooks of one conversation run at once, so delivery reads its state, decides, and saves only if nobody else has; otherwise it decides again. Never search while holding that database's lock, as a stopped server would block every hook. A hold that cannot be saved is not made, or it would refuse the command for ever.
  about:
    - mpfs/delivery/turn.py::deliver
  version: 2
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T17:01:14Z
  verified:
    mpfs/delivery/turn.py::deliver: def 7f9083c628d7efb2 5f8daace852ab359
