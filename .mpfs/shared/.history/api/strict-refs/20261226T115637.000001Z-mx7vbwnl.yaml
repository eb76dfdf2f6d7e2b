action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: strict-refs
  content: "resolve_ref is strict by default: the start of an id picks only a fact whose name mpfs made up. Reads pass match=\"loose\" and purge match=\"exact\", or purging db twice would destroy infra.db."
  about:
    - mpfs/features/naming.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:42:47Z
  verified:
    mpfs/features/naming.py: "226295b238ece5899f993aad0d0fd5c6275a57bf"
