action: verify
at: 2026-12-26T11:56:37Z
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
    mpfs/index/catalog.py: f1995ee0b036e88d7610bfdcfbdcd761ae6b21e9
