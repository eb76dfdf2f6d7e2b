# yaml-language-server: $schema=../../fact.schema.json
key: append-only
summary: A catalog row never changes; a changed file gets new rows.
content: Never update a row of the catalog. A changed file loses its rows, which are noted in removed, and gains new ones with higher numbers. tantivy, the vectors and cached filters remember only the last row and the last removal that they saw, and would miss an update.
about:
  - mpfs/index/catalog.py
created: 2026-12-25T07:04:58Z
verified:
  mpfs/index/catalog.py: "481fb1ec189d2bcd63f72e3423408312e4ac58b8"
