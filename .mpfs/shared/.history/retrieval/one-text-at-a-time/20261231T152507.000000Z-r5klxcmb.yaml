action: verify
at: 2026-12-31T15:25:07Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: one-text-at-a-time
  content: The encoder reads one text at a time. Its weights are quantised, and in a batch each vector would depend on the other texts, so the cache by content and a rebuilt index would disagree. Use threads for speed, never batches.
  about:
    - mpfs/embeddings/encoder.py::Encoder._encode
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:58:24Z
  verified:
    mpfs/embeddings/encoder.py::Encoder._encode: def b36b28add041cb68 d4e7f3e62ffd5981
