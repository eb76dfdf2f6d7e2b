# yaml-language-server: $schema=../../fact.schema.json
pointer: "DEV: python-style"
summary: Python 3.12, ruff and strict mypy; put the unit in the name
content: |
  Python code targets 3.12, is formatted with ruff, and passes mypy in strict mode. A
  quantity carries its unit in its name, as in distance_m and timeout_s.
keywords: lint ruff naming
applies_to:
  - "*.{py,pyi}"
  - "!migrations/"
author: dev@example.com
created: 2026-03-18T11:35:00Z
