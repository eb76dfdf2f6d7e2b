# yaml-language-server: $schema=../../fact.schema.json
key: generated
content: "`docs/cli.md` and `docs/python.md` are written by `python tests/reference.py`, and `tests/surface.txt` by `python tests/surface.py`, which only ever adds lines."
checks:
  - protect:
      - "/docs/cli.md"
      - "/docs/python.md"
      - "/tests/surface.txt"
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:50Z
