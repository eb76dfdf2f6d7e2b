action: verify
at: 2026-12-31T15:40:34Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: plain-merge
  summary: Without the driver, two updates of one fact conflict even in different fields.
  content: Plain git does not merge two mpfs updates to different fields of one small fact, as the changed lines touch each other or version. The merge driver or mpfs resolve joins them, so the docs must not promise more.
  about:
    - mpfs/merge/fieldwise.py
  version: 2
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/merge/fieldwise.py: "4e40f2436997b8ac67179eb2c8d762655e628693"
