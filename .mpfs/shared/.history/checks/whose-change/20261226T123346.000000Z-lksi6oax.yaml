action: update
at: 2026-12-26T12:33:46Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: whose-change
  content: The stop takes a file for the conversation’s only if an edit tool named it, or its ctime falls within one of its shell commands. Comparing the tree with the start of the turn would blame the agent for what the user types meanwhile.
  about:
    - mpfs/checks/journal.py::Journal.changes
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-26T12:06:52Z
  verified:
    mpfs/checks/journal.py::Journal.changes: def c28b8298b430bc9b c9d02fadc4dc5c3d
