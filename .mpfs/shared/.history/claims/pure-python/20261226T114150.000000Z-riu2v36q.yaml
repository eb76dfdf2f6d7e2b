action: update
at: 2026-12-26T11:41:50Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: pure-python
  content: "claims/ must stay pure Python, with its own stemmer: a write and the hooks load it, and neither may import tantivy or numpy. A change to what claims.topics gives needs a new catalog.VERSION."
  about:
    - mpfs/contradictions/topics.py::of
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:54:53Z
  verified:
    mpfs/contradictions/topics.py::of: def 668c0111f2d743b2 caf462e22ee8b14c
