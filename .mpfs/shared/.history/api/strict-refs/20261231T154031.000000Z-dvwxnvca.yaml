action: verify
at: 2026-12-31T15:40:31Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: strict-refs
  content: "resolve_ref is strict by default: the start of an id picks only a fact whose name mpfs made up. Reads pass match=\"loose\" and purge match=\"exact\", or purging db twice would destroy infra.db."
  about:
    - mpfs/lookup/refs.py
  version: 3
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:42:47Z
  verified:
    mpfs/lookup/refs.py: "39472726de1904a4b75e1ef89d998d183dbd2858"
