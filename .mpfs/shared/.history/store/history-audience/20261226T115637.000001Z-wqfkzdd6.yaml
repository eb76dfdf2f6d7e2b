action: edit
at: 2026-12-26T11:48:07Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: history-audience
  content: "Show history through lineage.past and past commits through git/sight.py, never through history.read. A history folder can hold another fact's records, and a record does not say its scope: only the promotion after it does."
  about:
    - mpfs/store/lineage.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:23:57Z
  verified:
    mpfs/store/lineage.py: ee9809bb9ecd4d36a2bc6fc84eaefbaffa005b88
