# yaml-language-server: $schema=../../fact.schema.json
key: editor-wins
content: Each step of a transaction checks that its file still has the bytes that were read. If an editor saved in between, the whole write starts again, so the function given to request.write must have no effect outside its batch.
about:
  - mpfs/store/transaction.py::run
version: 2
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/transaction.py::run: def b376aedb50e8a656 2bd97b588b1cd865
