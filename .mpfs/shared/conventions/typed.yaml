# yaml-language-server: $schema=../../fact.schema.json
key: typed
content: Run `mypy --strict mpfs` after changing the source; `.ci/run` does, and runs all else that a change must pass.
checks:
  - when: mpfs/**/*.py
    run:
      - mypy
      - ".ci/run"
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:51Z
