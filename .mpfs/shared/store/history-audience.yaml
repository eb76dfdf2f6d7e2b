# yaml-language-server: $schema=../../fact.schema.json
key: history-audience
content: "Show history through history.past and past commits through git/sight.py, never through history.read. A history folder can hold another fact's records, and a record does not say its scope: only the promotion after it does."
about:
  - mpfs/store/history.py
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:23:57Z
verified:
  mpfs/store/history.py: "40ebe50257572ce1236dbf8465e4b55348d69cc9"
