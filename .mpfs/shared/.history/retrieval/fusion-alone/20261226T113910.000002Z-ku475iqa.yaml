action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: fusion-alone
  summary: Reciprocal Rank Fusion only picks candidates; the signals order them.
  content: Reciprocal Rank Fusion (RRF) of BM25 and vectors alone beats BM25, but finds less than the full ranking on every set (docs/benchmarks.md, Ablation). So it only picks the best few dozen, which the signals then order. Run benchmarks/recall.py before and after changing a weight.
  about:
    - mpfs/retrieval/search.py
    - mpfs/retrieval/signals.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/retrieval/search.py: d43d30b671b56164bf9dc3c16f5bc9926b4a199f
    mpfs/retrieval/signals.py: "2a0dd1c6f8814270c5fedcb1c982cfd2cba159c0"
