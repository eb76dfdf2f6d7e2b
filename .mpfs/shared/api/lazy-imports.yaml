# yaml-language-server: $schema=../../fact.schema.json
key: lazy-imports
content: Every command and hook pays for each import at the top of a runtime or cli file. Import numpy, yaml, tantivy and the modules that load them inside the function that needs them; a test lists what each command may load. A Vault method imports its own feature. If it passes on locals(), it may import only modules, which _given leaves out.
about:
  - mpfs/vault.py::_given
version: 2
created: 2026-12-25T07:04:59Z
verified:
  mpfs/vault.py::_given: def 0093656cd53429b0 407a62a7013676b8
