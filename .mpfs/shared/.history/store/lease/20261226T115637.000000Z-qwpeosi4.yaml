action: verify
at: 2026-12-26T11:56:37Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: lease
  summary: The write lock is a folder that a waiter takes over by renaming it.
  content: "The right to write is a folder under private/.work, not a system lock. Every change must be a rename into or out of that folder: a waiter takes over by renaming it, so a paused holder can do no harm when it wakes. A write that bypasses the folder loses that safety."
  about:
    - mpfs/store/lease.py
  created: 2026-12-25T07:04:56Z
  verified:
    mpfs/store/lease.py: "4f03bf4cc4425880caa95cf62796c4b80f1992c8"
