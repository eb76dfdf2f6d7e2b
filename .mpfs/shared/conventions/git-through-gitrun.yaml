# yaml-language-server: $schema=../../fact.schema.json
key: git-through-gitrun
content: "Run git through `store/gitrun.py`, never by `subprocess`: it drops the variables that a git hook exports, takes no optional lock, and reads paths literally."
checks:
  - forbid: '\[\s*"git"\s*,'
    in:
      - mpfs/**/*.py
      - "!mpfs/store/gitrun.py"
    bad: subprocess.run(["git", "status"])
    good: gitrun.run(top, "status")
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:48Z
