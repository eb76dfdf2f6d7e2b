action: verify
at: 2026-12-31T15:20:49Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: text-not-tree
  content: "A definition is compared by its text, not its syntax tree, so a reformat or a new comment inside it makes a fact stale. That is deliberate: a comment may be what the fact is about, and a missed change is worse than a flag."
  about:
    - mpfs/anchors/definitions.py::Definitions.text
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:20:59Z
  verified:
    mpfs/anchors/definitions.py::Definitions.text: def 63130b69ccf514ed 4e81bbf6466ff059
