# yaml-language-server: $schema=../../fact.schema.json
key: name-encoding
content: How keys and agents become file names is part of format 1. Changing the slug, the digest or the safe pattern makes two versions put one key in two files. A namespace in another script gets a readable folder, and names.spellings still finds its hashed one. docs/format.md is the specification.
about:
  - mpfs/store/names.py::encode
  - mpfs/store/names.py::hashed
  - mpfs/store/names.py::digest
version: 2
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/names.py::encode: def b950637885109f5e 8637f1a8da2a56d0
  mpfs/store/names.py::hashed: def 27b853ca28ab69a9 7278390d83ad54b9
  mpfs/store/names.py::digest: def 6a53dac2bb2ed4dd 7278390d83ad54b9
