# yaml-language-server: $schema=../../fact.schema.json
key: similar-after-write
content: A write's similar facts are looked up after the transaction, in a nested request.run. An index fault there must never reach the outer run, which would make the write again.
about:
  - mpfs/contradictions/similar.py::attach
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:54:57Z
verified:
  mpfs/contradictions/similar.py::attach: def e770e90ba7835dd9 d7638d52ee92d0fc
