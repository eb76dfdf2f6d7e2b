# yaml-language-server: $schema=../../fact.schema.json
key: gaps
content: "A syntax error never makes a fact stale: grammars lag their languages, so valid JSX or new syntax looks like one. A file with errors is read statement by statement, by indentation, because one error can make the parser misread all that follows."
about:
  - mpfs/anchors/pieces.py::read
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T15:20:51Z
verified:
  mpfs/anchors/pieces.py::read: def 328fe8a506dadc14 68475a5671d6760b
