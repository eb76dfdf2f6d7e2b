action: verify
at: 2026-12-31T16:05:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: append-only
  summary: A catalog row never changes; a changed file gets new rows.
  content: Never update a row of the catalog. A changed file loses its rows, which are noted in removed, and gains new ones with higher numbers. tantivy, the vectors and cached filters remember only the last row and the last removal that they saw, and would miss an update.
  about:
    - mpfs/index/catalog.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/index/catalog.py: "3237c7bb1a19d7f30c5f5ee52533b1a8e95154a3"
