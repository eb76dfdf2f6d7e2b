# yaml-language-server: $schema=../../fact.schema.json
key: whose-change
content: The stop takes a file for the conversation’s only if an edit tool named it, or its ctime falls within one of its shell commands that ended. Lines that an edited file gains between calls are set aside as the user’s. Comparing the tree with the start of the turn would blame the agent for what the user types meanwhile.
about:
  - mpfs/checks/journal.py::Journal.changes
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:52Z
verified:
  mpfs/checks/journal.py::Journal.changes: def 7a5e5313ccc5ab7b a31a532bb517e180
