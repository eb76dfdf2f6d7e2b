# yaml-language-server: $schema=../../fact.schema.json
key: own-shell-reader
content: "Shell lines are read by a hand-written reader, not tree-sitter-bash: that grammar takes 22 ms to import, which every command's hook would pay, and it reads neither PowerShell nor launchers. A test compares the words with those that bash passes."
about:
  - mpfs/text/shell/syntax.py::Reader.__init__
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T11:41:42Z
verified:
  mpfs/text/shell/syntax.py::Reader.__init__: def 138e905556b84a56 e3efbaa419c4e3c6
