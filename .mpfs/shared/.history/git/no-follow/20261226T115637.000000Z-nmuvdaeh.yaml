action: verify
at: 2026-12-26T11:56:37Z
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
    mpfs/git/log.py: dd4ddb3ef99a393ac7d8ce78a7239fef672e16fc
    mpfs/review/timeline.py: c662bcdf9fbb85d2b20f9f0c580c706bfbc00c43
