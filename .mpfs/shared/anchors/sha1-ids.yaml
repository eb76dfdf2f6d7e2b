# yaml-language-server: $schema=../../fact.schema.json
key: sha1-ids
content: verified holds SHA-1 blob ids of files with LF line ends in every repository. Where git's ids differ (SHA-256, committed CRLF), the verified text is found by hashing the file's recent versions.
about:
  - mpfs/anchors/code.py::Code._versions
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:21:09Z
verified:
  mpfs/anchors/code.py::Code._versions: def 2ae20879bd4a71b6 9d98035ed12de3a2
