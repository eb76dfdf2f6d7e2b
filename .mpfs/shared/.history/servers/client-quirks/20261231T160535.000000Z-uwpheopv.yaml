action: verify
at: 2026-12-31T16:05:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: client-quirks
  content: Gemini CLI fires PreCompress with trigger auto on every turn, so only manual means compaction. Copilot CLI runs Claude Code's hooks too, wants a top-level additionalContext except before a tool, and denies a tool whose hook exits non-zero. Codex cuts hook output by bytes unless additionalContextLimit is raised.
  about:
    - mpfs/servers/hooks/dialects.py
    - mpfs/servers/clients/hook_files.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:33:55Z
  verified:
    mpfs/servers/hooks/dialects.py: e9af07def1844dbc9a4e64bd2d74964ec57d51ad
    mpfs/servers/clients/hook_files.py: "43e2dd539c819e680fbdaf54d54a177ed926faf1"
