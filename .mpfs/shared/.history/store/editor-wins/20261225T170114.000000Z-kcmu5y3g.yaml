action: update
at: 2026-12-25T17:01:14Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: editor-wins
  summary: A save from an editor wins, and the write starts again.
  content: Each step of a transaction checks that its file still has the bytes that were read. If an editor saved in between, the whole write starts again, so the function given to _write must have no effect outside its batch.
  about:
    - mpfs/store/transaction.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/transaction.py: aa29d7a18e6a76c471c875df1667990c9715ee99
