# yaml-language-server: $schema=../../fact.schema.json
key: import-stamp
content: x-imported holds digests of the text and fields that an import wrote; a value that differs from its digest is a person's, and sync keeps it. Changing how rule files are cut, or how the digests are made, makes check report source-changed in every vault until its owner syncs.
about:
  - mpfs/store/stamp.py
version: 3
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:41:57Z
verified:
  mpfs/store/stamp.py: "1fd553b449fd85fe2b36b34657314810000677c0"
