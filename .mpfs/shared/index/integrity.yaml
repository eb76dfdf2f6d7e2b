# yaml-language-server: $schema=../../fact.schema.json
key: seal
summary: tantivy and the vectors do not check their files, so a seal does.
content: A damaged tantivy or vector file gives wrong answers, a panic or a bus error. Their sizes and times are sealed after each update and compared before use, so code that writes those files must renew the seal.
about:
  - mpfs/index/generations.py
version: 3
created: 2026-12-25T07:04:58Z
verified:
  mpfs/index/generations.py: df0d3980c6dc0a5e8d3c168cb340af897275c6bb
