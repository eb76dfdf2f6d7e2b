action: verify
at: 2026-12-26T11:56:37Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: hook-exit
  summary: A hook always exits 0; status 2 would block the user's prompt.
  content: Claude Code takes exit status 2 from a hook as an order to block, and click exits 2 for wrong usage. So a hook's command line is recognised before click sees it, and a hook exits 0 and prints at most once whatever happens.
  about:
    - mpfs/__main__.py::_run
    - mpfs/servers/hooks/call.py::parse
  version: 2
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/__main__.py::_run: def b0c180a645912b61 060330aca196d4e1
    mpfs/servers/hooks/call.py::parse: def 35db7cb1502aac31 8aa471bea09eef23
