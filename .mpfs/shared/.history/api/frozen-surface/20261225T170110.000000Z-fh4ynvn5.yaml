action: update
at: 2026-12-25T17:01:10Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: frozen-surface
  summary: Every public Vault method, flag and JSON field is promised for ever.
  content: A Vault method without a leading underscore becomes a sidecar op at once, and is frozen by the next release. After adding a name, flag or JSON field, run python tests/surface.py and python tests/reference.py. Never remove a line of the snapshot, and never make the format 1 fixture again.
  about:
    - tests/test_surface.py
    - mpfs/servers/sidecar.py
  created: 2026-12-25T07:04:59Z
  verified:
    tests/test_surface.py: "6e935274b1485c81e2f3eea0d6efe2c8986a5d0c"
    mpfs/servers/sidecar.py: a86bfc43a832747ac5855842ddce43a033d932e1
