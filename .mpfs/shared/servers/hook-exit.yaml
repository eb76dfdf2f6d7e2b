# yaml-language-server: $schema=../../fact.schema.json
key: hook-exit
summary: A hook always exits 0; status 2 would block the user's prompt.
content: Claude Code takes exit status 2 from a hook as an order to block, and click exits 2 for wrong usage. So a hook's command line is recognised before click sees it, and a hook exits 0 and prints at most once whatever happens.
about:
  - mpfs/__main__.py::_run
  - mpfs/servers/hooks/call.py::parse
version: 2
created: 2026-12-25T07:04:59Z
verified:
  mpfs/__main__.py::_run: def af3ebbe6e9afe65b 6f540d76a2905d0d
  mpfs/servers/hooks/call.py::parse: def 35db7cb1502aac31 8aa471bea09eef23
