action: verify
at: 2026-12-31T15:20:49Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: parser
  content: "Definitions are parsed with tree-sitter and one wheel for each grammar: 8.5 MB installed, against 45 MB for ast-grep-py. Python's own ast is not used, because clones on different Python versions would disagree about which files parse."
  about:
    - mpfs/anchors/definitions.py::_parse
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:21:04Z
  verified:
    mpfs/anchors/definitions.py::_parse: def 7b109f71cf64276e 4e81bbf6466ff059
