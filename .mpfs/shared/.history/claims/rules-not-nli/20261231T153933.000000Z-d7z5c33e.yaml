action: update
at: 2026-12-31T15:39:33Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: rules-not-nli
  content: "Contradictions are found by word lists and word order, with no model: the NLI cross-encoder flags near misses as often as real clashes. Tune claims/ on the development half of benchmarks/data/contradictions only, and never read the reported half's errors."
  about:
    - benchmarks/nli.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:54:49Z
  verified:
    benchmarks/nli.py: c99363b0ed928c9700ffb55ba8181fe0d137cd8b
