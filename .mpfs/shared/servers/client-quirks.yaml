# yaml-language-server: $schema=../../fact.schema.json
key: client-quirks
content: Gemini CLI fires PreCompress with trigger auto on every turn, so only manual means compaction. Copilot CLI runs Claude Code's hooks too, wants a top-level additionalContext except before a tool, and denies a tool whose hook exits non-zero. Codex cuts hook output by bytes unless additionalContextLimit is raised.
about:
  - mpfs/servers/hooks/dialects.py
  - mpfs/servers/clients/hook_files.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:33:55Z
verified:
  mpfs/servers/hooks/dialects.py: "18d7aa59d960282bbc0e454b4594dab715e67471"
  mpfs/servers/clients/hook_files.py: "83317b46a234c13905f669780e48ea642b70443c"
