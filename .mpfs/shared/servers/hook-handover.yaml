# yaml-language-server: $schema=../../fact.schema.json
key: hook-handover
content: A hook that stops waiting for its server answers by itself under the same call id, and delivery takes back what that id was given. The server records nothing after the call's deadline. Together these keep a fact from being lost between the two.
about:
  - mpfs/servers/hooks/link.py::ask
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:33:51Z
verified:
  mpfs/servers/hooks/link.py::ask: def c63244db5f9fcbbb b012eb200e153d10
