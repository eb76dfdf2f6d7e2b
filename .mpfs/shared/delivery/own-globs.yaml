# yaml-language-server: $schema=../../fact.schema.json
key: own-globs
content: applies_to globs are matched name by name and not with pathspec, whose regular expressions could be made to stall a hook by a cloned vault, and whose import every hook would pay for. A test compares the result with git check-ignore.
about:
  - mpfs/text/globs.py::_matches
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T17:01:15Z
verified:
  mpfs/text/globs.py::_matches: def 128597c91c4e5161 6b1ec668e47341c9
