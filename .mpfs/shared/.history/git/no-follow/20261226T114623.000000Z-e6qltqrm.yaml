action: verify
at: 2026-12-26T11:46:23Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: no-follow
  summary: Never use git log --follow for a fact's timeline.
  content: Git's rename guess pairs any two short facts, so git log runs with --no-follow. The timeline finds where a fact came from by matching it against the facts that the same commit deleted.
  about:
    - mpfs/git/log.py
    - mpfs/review/timeline.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/git/log.py: "06ddc6b74a1f27d01fbeb8a5c259da816892d0fc"
    mpfs/review/timeline.py: c662bcdf9fbb85d2b20f9f0c580c706bfbc00c43
