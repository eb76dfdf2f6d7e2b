action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: own-globs
  content: applies_to globs are matched name by name and not with pathspec, whose regular expressions could be made to stall a hook by a cloned vault, and whose import every hook would pay for. A test compares the result with git check-ignore.
  about:
    - mpfs/model/patterns.py::_matches
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T17:01:15Z
  verified:
    mpfs/model/patterns.py::_matches: def 45807bd10806bd9e ccba4cf6eda8ae7c
