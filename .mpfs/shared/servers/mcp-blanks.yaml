# yaml-language-server: $schema=../../fact.schema.json
key: mcp-blanks
content: Some models fill every unused tool argument with a blank, and a blank also clears a field. So an MCP update clears nothing when it blanks content or scope, or three fields beside a real change.
about:
  - mpfs/servers/mcp_schema.py::Arguments.cleared
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:42:50Z
verified:
  mpfs/servers/mcp_schema.py::Arguments.cleared: def 553eddf1b55c2729 4fd19072c5c92736
