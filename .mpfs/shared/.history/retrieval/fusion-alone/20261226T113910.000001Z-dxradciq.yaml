action: edit
at: 2026-12-25T17:06:05Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: fusion-alone
  summary: Reciprocal Rank Fusion only picks candidates; alone it does not pay.
  content: Reciprocal Rank Fusion (RRF) of BM25 and vectors alone ranks worse than BM25, so it only picks the best few dozen, which the signals then order. Run benchmarks/recall.py before and after changing a weight.
  about:
    - mpfs/retrieval/search.py
    - mpfs/retrieval/signals.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/retrieval/search.py: af58276fb2a41f8aa2e820f2e042a429c74973d9
    mpfs/retrieval/signals.py: "77fc7bb4bedab3f99cd09b22de6dab24a10c9bf7"
