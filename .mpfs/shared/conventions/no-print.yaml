# yaml-language-server: $schema=../../fact.schema.json
key: no-print
content: Standard output is the wire of the MCP server, the sidecar and the hooks. Features warn through `request.warn`, and commands print through `cli/output.py`.
checks:
  - forbid: '(?<![\w.])print\('
    in:
      - mpfs/**/*.py
      - "!mpfs/__main__.py"
      - "!mpfs/servers/host.py"
      - "!mpfs/servers/hooks/process.py"
    skip:
      - comments
      - strings
    bad: print("done")
    good: request.warn("print(done)")
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:49Z
