# yaml-language-server: $schema=../../fact.schema.json
key: plain-merge
summary: Without the driver, two updates of one fact conflict even in different fields.
content: Plain git does not merge two mpfs updates to different fields of one small fact, as the changed lines touch each other or version. The merge driver or mpfs resolve joins them, so the docs must not promise more.
about:
  - mpfs/merge/fieldwise.py
version: 2
created: 2026-12-25T07:04:58Z
verified:
  mpfs/merge/fieldwise.py: "1f5556f58873e507d39af485f2f08d5bdac99776"
