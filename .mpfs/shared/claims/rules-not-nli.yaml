# yaml-language-server: $schema=../../fact.schema.json
key: rules-not-nli
content: "A contradiction is reported only if one sentence is the other but for a number, a negation or a name. Reading English by word lists, and an NLI cross-encoder, both called sound rules contradictory; show a doubtful pair as similar instead. Tune on the development set of benchmarks/data/contradictions only, and never read the other sets' errors."
about:
  - mpfs/contradictions/claims/compare.py::contradiction
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:54:49Z
verified:
  mpfs/contradictions/claims/compare.py::contradiction: def 0c5450846767e56f dd9955124246ab84
