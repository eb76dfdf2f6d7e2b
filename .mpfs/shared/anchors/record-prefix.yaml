# yaml-language-server: $schema=../../fact.schema.json
key: record-prefix
content: A part's value in verified starts with a short word and a space (def, lines). A bare hash after a key such as auth.py::API_TOKEN would be refused as a credential.
about:
  - mpfs/anchors/parts.py::Verified
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:20:55Z
verified:
  mpfs/anchors/parts.py::Verified: def 0dda3b6841353ded 61abbcdacfb33bb6
