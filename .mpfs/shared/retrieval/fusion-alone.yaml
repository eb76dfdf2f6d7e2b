# yaml-language-server: $schema=../../fact.schema.json
key: fusion-alone
summary: Reciprocal Rank Fusion only picks candidates; the signals order them.
content: Reciprocal Rank Fusion (RRF) of BM25 and vectors alone beats BM25, but finds less than the full ranking on every set (docs/benchmarks.md, Ablation). So it only picks the best few dozen, which the signals then order. Run benchmarks/recall.py before and after changing a weight.
about:
  - mpfs/search/candidates.py
  - mpfs/search/signals.py
version: 3
created: 2026-12-25T07:04:58Z
verified:
  mpfs/search/candidates.py: "26433d64e305543ec0ebb8351e9e3c1d43733c6d"
  mpfs/search/signals.py: cf50e9720f05f9f328e98eab37f71b854260c277
