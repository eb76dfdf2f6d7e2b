# yaml-language-server: $schema=../../fact.schema.json
key: assistant-words
summary: An assistant's words never confirm or change a fact.
content: An assistant repeats what mpfs injected, so its words would let a memory confirm itself. Only the user's words confirm or change a fact; the assistant's can at most add a new one, at lower confidence.
about:
  - mpfs/capture/learner.py::Recorder._objection
version: 4
created: 2026-12-25T07:04:59Z
verified:
  mpfs/capture/learner.py::Recorder._objection: def 462c365a5109612b 77f73d44d3774099
