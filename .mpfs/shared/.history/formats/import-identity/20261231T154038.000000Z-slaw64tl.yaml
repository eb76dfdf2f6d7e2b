action: update
at: 2026-12-31T15:40:38Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: import-identity
  content: A JSON record is the fact with its id, else its key, else its source and x-id, else its source and text. Changing that order, or how an importer spells source, makes a second import duplicate what the first one added. Rules of a Markdown file are matched in transfer/comparison.py instead.
  about:
    - mpfs/transfer/importer.py::_identity
  version: 3
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/transfer/importer.py::_identity: def 3bc324fae3981870 e65219e04be6f85c
