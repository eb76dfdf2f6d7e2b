action: verify
at: 2026-12-31T16:05:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: frozen-surface
  content: A Vault method without a leading underscore is frozen by the next release, as is a name in sidecar.OPERATIONS. After adding a name, flag or JSON field, run python tests/surface.py and python tests/reference.py. Never remove a line of the snapshot, and never make the format 1 fixture again.
  about:
    - mpfs/servers/sidecar.py::OPERATIONS
    - tests/project/test_surface.py
  version: 2
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/servers/sidecar.py::OPERATIONS: def 004f883eebff5fba 64eca0eabb14492a
    tests/project/test_surface.py: "6e935274b1485c81e2f3eea0d6efe2c8986a5d0c"
