# yaml-language-server: $schema=../../fact.schema.json
pointer: "DEV: uv"
summary: Use uv, never pip
content: Use uv, never pip. Add a dependency with `uv add`, so that the lock file follows.
always: true
checks:
  - command: 'pip3? install\b'
    bad: pip install httpx
    good: uv add httpx
author: dev@example.com
created: 2026-03-18T11:40:00Z
