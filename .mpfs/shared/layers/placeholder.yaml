# yaml-language-server: $schema=../../fact.schema.json
key: placeholder
content: Where there is no vault but the user has a personal one, mpfs opens an empty placeholder in the cache with the personal vault as its layer. So nothing is ever written to, exported from or checked in the personal vault by default. An operation that needs a real vault calls layout.require_vault.
about:
  - mpfs/store/layout.py::find
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:25:50Z
verified:
  mpfs/store/layout.py::find: def 764eb43e24275211 48df80cb70a72458
