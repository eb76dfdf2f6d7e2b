# yaml-language-server: $schema=../../fact.schema.json
key: lock
content: A change to the dependencies goes into `requirements.lock` too; its first lines say how to compile it.
checks:
  - when: "/pyproject.toml"
    adds: '^    "+[\w.-]+[<>=]'
    change: "/requirements.lock"
    level: tell
    bad: "    \"regex>=2024.11\","
    good: line-length = 100
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:51Z
