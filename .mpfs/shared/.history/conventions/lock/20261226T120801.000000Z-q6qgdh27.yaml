action: update
at: 2026-12-26T12:08:01Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: lock
  content: A change to the dependencies goes into `requirements.lock` too; its first lines say how to compile it.
  checks:
    - when: "/pyproject.toml"
      adds: '^    "+[\w.-]+[<>=]'
      change: "/requirements.lock"
      bad: "    \"regex>=2024.11\","
      good: line-length = 100
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-26T12:06:51Z
