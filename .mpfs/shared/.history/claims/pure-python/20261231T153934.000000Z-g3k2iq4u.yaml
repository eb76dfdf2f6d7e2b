action: verify
at: 2026-12-31T15:39:34Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: pure-python
  content: "claims/ may import no numpy and no model: every write and the hooks load it. Its stems are tantivy's, through text/wording.py. A change to what contradictions.topics.of gives needs a new catalog.VERSION."
  about:
    - mpfs/contradictions/topics.py::of
  version: 2
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:54:53Z
  verified:
    mpfs/contradictions/topics.py::of: def a4386f4e06e09898 2eab4e7631193996
