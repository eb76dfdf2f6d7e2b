action: verify
at: 2026-12-31T15:23:45Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: gaps
  content: "A syntax error never makes a fact stale: grammars lag their languages, so valid JSX or new syntax looks like one. A file with errors is read statement by statement, by indentation, because one error can make the parser misread all that follows."
  about:
    - mpfs/anchors/pieces.py::read
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-31T15:20:51Z
  verified:
    mpfs/anchors/pieces.py::read: def 2fd58506fa27deda f0dcce2e912b508a
