# yaml-language-server: $schema=../../fact.schema.json
key: gate
summary: A rank cannot tell whether a fact bears on a prompt.
content: Something always ranks first, even for an unrelated prompt. So the gate weighs each match on its own, by the prompt's words that it has and by likeness. Do not replace that with a cut on rank or score.
about:
  - mpfs/search/gate.py
version: 2
created: 2026-12-25T07:04:59Z
verified:
  mpfs/search/gate.py: ef93aee00c438b7a001bc04c25550178ced9903b
