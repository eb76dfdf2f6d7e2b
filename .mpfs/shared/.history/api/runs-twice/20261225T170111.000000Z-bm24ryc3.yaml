action: update
at: 2026-12-25T17:01:11Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: runs-twice
  summary: An @operation may run twice, and holds the vault's thread lock.
  content: "A method marked @operation runs again if the index had to be rebuilt, so it must be safe to repeat. It holds the thread lock: never wait for a model or an editor inside one."
  about:
    - mpfs/api/core.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/api/core.py: "06329eb14e5a417d1f7646816b325031a0ef7230"
