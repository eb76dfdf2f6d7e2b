action: verify
at: 2026-12-25T17:39:13Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: no-follow
  summary: Never use git log --follow for a fact's timeline.
  content: Git's rename guess pairs any two short facts, so git log runs with --no-follow. The timeline finds where a fact came from by matching it against the facts that the same commit deleted.
  about:
    - mpfs/git/log.py
    - mpfs/git/timeline.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/git/log.py: "0232cb20e36f6e7d3f3026228ebe4ef08d05d1a2"
    mpfs/git/timeline.py: "4e3dcdb52c9eba81d1057ec26cf93e77c1170e62"
