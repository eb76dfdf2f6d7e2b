# yaml-language-server: $schema=../../fact.schema.json
key: when-a-copy-goes
content: A safety copy may go only when history or git has its text, on a purge, or after 30 days missing. So a write first rescues what only the copy has (Batch._rescue). Equal text in another fact is no reason to drop one.
about:
  - mpfs/git/kept.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:24:08Z
verified:
  mpfs/git/kept.py: d089765e384e2000e1a6612b01f9cfe25b392d04
