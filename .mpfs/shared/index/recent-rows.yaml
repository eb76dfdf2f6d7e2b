# yaml-language-server: $schema=../../fact.schema.json
key: recent-rows
content: "In an index of 100 rows or more, the last 32 changes are searched in memory and not committed to tantivy. Whether a commit is due must depend on the catalog's marks alone: a reader that sees nothing due takes no lock, and would find tantivy ahead of the marks."
about:
  - mpfs/index/view.py::_text_due
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:58:26Z
verified:
  mpfs/index/view.py::_text_due: def 569ff4baee2dc725 5f90791372d0e693
