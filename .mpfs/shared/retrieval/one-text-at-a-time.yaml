# yaml-language-server: $schema=../../fact.schema.json
key: one-text-at-a-time
content: The encoder reads one text at a time. Its weights are quantised, and in a batch each vector would depend on the other texts, so the cache by content and a rebuilt index would disagree. Use threads for speed, never batches.
about:
  - mpfs/embeddings/encoder.py::Encoder._encode
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:58:24Z
verified:
  mpfs/embeddings/encoder.py::Encoder._encode: def d056e7ca652762c3 7c97066f2f67cca5
