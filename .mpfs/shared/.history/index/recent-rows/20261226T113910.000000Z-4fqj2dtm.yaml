action: verify
at: 2026-12-26T11:39:10Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: recent-rows
  content: "In an index of 100 rows or more, the last 32 changes are searched in memory and not committed to tantivy. Whether a commit is due must depend on the catalog's marks alone: a reader that sees nothing due takes no lock, and would find tantivy ahead of the marks."
  about:
    - mpfs/index/view.py::_text_due
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:58:26Z
  verified:
    mpfs/index/view.py::_text_due: def f156572301f5697e 559668a17575cf74
