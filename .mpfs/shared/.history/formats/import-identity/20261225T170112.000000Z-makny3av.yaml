action: update
at: 2026-12-25T17:01:12Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: import-identity
  summary: An imported record is known by id, key, source and x-id, or source and text.
  content: A record is the fact with its id, else its key, else its source and x-id, else its source and text. Changing that order, or how an importer spells source, makes a second import duplicate what the first one added.
  about:
    - mpfs/api/importer.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/api/importer.py: cb78134f6682a9adc377d771c011a2012691afc9
