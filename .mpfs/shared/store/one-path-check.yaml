# yaml-language-server: $schema=../../fact.schema.json
key: one-path-check
content: "Every path that is read or written goes through store/paths.py: inside() for a vault's files, code and documents, and resolve() for rule files, exports and clients' settings. Never use os.path.realpath for such a file, as a clone's link can lead into .git or to a hook."
about:
  - mpfs/store/paths.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:23:53Z
verified:
  mpfs/store/paths.py: "7a58f5a45de13095f8028616c6ac26f817017924"
