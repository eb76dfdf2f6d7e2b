# yaml-language-server: $schema=../../fact.schema.json
key: runs-twice
content: "A feature runs again if the index had to be rebuilt, so it must be safe to repeat. It holds the workspace's lock: never wait for a model or an editor inside one."
about:
  - mpfs/runtime/request.py::Request.run
version: 2
created: 2026-12-25T07:04:59Z
verified:
  mpfs/runtime/request.py::Request.run: def c0edefdb9a1792cc 8bef0db853cdf3e7
