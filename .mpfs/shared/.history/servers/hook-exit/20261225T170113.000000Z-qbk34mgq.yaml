action: update
at: 2026-12-25T17:01:13Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: hook-exit
  summary: A hook always exits 0; status 2 would block the user's prompt.
  content: Claude Code takes exit status 2 from a hook as an order to block, and click exits 2 for wrong usage. So a hook's command line is recognised before click sees it, and a hook exits 0 and prints at most once whatever happens.
  about:
    - mpfs/servers/hooks.py
    - mpfs/servers/hook_call.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/servers/hooks.py: a8ea569485c84dbeb0872e7b8270eb6dfec0d9a2
    mpfs/servers/hook_call.py: "7d793944ecc31fbd83699121ec26a62ba0dd52e8"
