action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: former-pointers
  content: model/former.py recomputes the pointers of release 1.0 so that they still work as REFs. It looks like a copy of the label code, but it must never change, and neither may FILLERS.
  about:
    - mpfs/model/former.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:42:44Z
  verified:
    mpfs/model/former.py: ce24f1d823ddd5f40838b9c99e7c2c3feb7d7da7
