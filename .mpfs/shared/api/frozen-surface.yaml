# yaml-language-server: $schema=../../fact.schema.json
key: frozen-surface
content: A Vault method without a leading underscore is frozen by the next release, as is a name in sidecar.OPERATIONS. After adding a name, flag or JSON field, run python tests/surface.py and python tests/reference.py. Never remove a line of the snapshot, and never make the format 1 fixture again.
about:
  - mpfs/servers/sidecar.py::OPERATIONS
  - tests/project/test_surface.py
version: 2
created: 2026-12-25T07:04:59Z
verified:
  mpfs/servers/sidecar.py::OPERATIONS: def bfa2b6b4369ef5e8 c4b6e0aeeed14ad7
  tests/project/test_surface.py: "6e935274b1485c81e2f3eea0d6efe2c8986a5d0c"
