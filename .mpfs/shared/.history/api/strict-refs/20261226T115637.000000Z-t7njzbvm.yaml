action: verify
at: 2026-12-26T11:56:37Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: strict-refs
  content: "resolve_ref is strict by default: the start of an id picks only a fact whose name mpfs made up. Reads pass match=\"loose\" and purge match=\"exact\", or purging db twice would destroy infra.db."
  about:
    - mpfs/lookup/refs.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:42:47Z
  verified:
    mpfs/lookup/refs.py: daa8617629b56892d619a1285d1b4eff83f674f2
