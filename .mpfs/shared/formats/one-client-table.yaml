# yaml-language-server: $schema=../../fact.schema.json
key: one-client-table
content: "What each client loads by itself is one table in transfer/clients.py, which import, export and the hooks all read. Add a file there only on the maker's word or a real run: a rule that is wrongly taken as loaded is never given."
about:
  - mpfs/transfer/clients.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T16:05:44Z
verified:
  mpfs/transfer/clients.py: "0619a55f980992bf0091dc4452cb6fecd555acef"
