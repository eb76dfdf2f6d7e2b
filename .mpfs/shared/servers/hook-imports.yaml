# yaml-language-server: $schema=../../fact.schema.json
key: hook-imports
content: A hook beside a server costs little more than starting Python, because __main__, hooks/call, hooks/run and hooks/link import no json, re, typing, contextlib or socket. Keep it so; a test lists what that path may load.
about:
  - mpfs/servers/hooks/link.py
  - mpfs/servers/hooks/call.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:33:47Z
verified:
  mpfs/servers/hooks/link.py: b012eb200e153d10beef100643068be6e1a4c812
  mpfs/servers/hooks/call.py: "8aa471bea09eef2309c1a72af21594ad1195a5a1"
