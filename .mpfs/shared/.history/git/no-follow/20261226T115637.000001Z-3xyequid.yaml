action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: no-follow
  summary: Never use git log --follow for a fact's timeline.
  content: Git's rename guess pairs any two short facts, so git log runs with --no-follow. The timeline finds where a fact came from by matching it against the facts that the same commit deleted.
  about:
    - mpfs/git/log.py
    - mpfs/git/timeline.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/git/log.py: "06ddc6b74a1f27d01fbeb8a5c259da816892d0fc"
    mpfs/git/timeline.py: "6bfd21aee81adc77145ba3ab10579ef1f5fa1006"
