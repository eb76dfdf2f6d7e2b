# yaml-language-server: $schema=../../fact.schema.json
key: no-follow
summary: Never use git log --follow for a fact's timeline.
content: Git's rename guess pairs any two short facts, so git log runs with --no-follow. The timeline finds where a fact came from by matching it against the facts that the same commit deleted.
about:
  - mpfs/git/log.py
  - mpfs/review/timeline.py
version: 2
created: 2026-12-25T07:04:58Z
verified:
  mpfs/git/log.py: "2de8cfbbf25362c210b0d1f0f9589595a5dc134d"
  mpfs/review/timeline.py: ef4c7cd12ac26aeec31cf71632dee0bddb762dcd
