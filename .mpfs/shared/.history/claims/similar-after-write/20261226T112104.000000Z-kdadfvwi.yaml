action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: similar-after-write
  content: A write's similar facts are looked up after the transaction, in a nested request.run. An index fault there must never reach the outer run, which would make the write again.
  about:
    - mpfs/features/similar.py::attach
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:54:57Z
  verified:
    mpfs/features/similar.py::attach: def e770e90ba7835dd9 d7638d52ee92d0fc
