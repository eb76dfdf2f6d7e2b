action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: plain-merge
  summary: Without the driver, two updates of one fact conflict even in different fields.
  content: Plain git does not merge two mpfs updates to different fields of one small fact, as the changed lines touch each other or version. The merge driver or mpfs resolve joins them, so the docs must not promise more.
  about:
    - mpfs/git/mergefields.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/git/mergefields.py: ca41dd2359a0e02a622823f7c4a6055afb75978e
