action: verify
at: 2026-12-25T17:39:13Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: plain-merge
  summary: Without the driver, two updates of one fact conflict even in different fields.
  content: Plain git does not merge two mpfs updates to different fields of one small fact, as the changed lines touch each other or version. The merge driver or mpfs resolve joins them, so the docs must not promise more.
  about:
    - mpfs/git/mergefields.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/git/mergefields.py: "5e9c3961219875395b88e2fd5bba82c13da14cc6"
