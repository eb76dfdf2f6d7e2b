action: update
at: 2026-12-25T17:01:11Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: assistant-words
  summary: An assistant's words never confirm or change a fact.
  content: An assistant repeats what mpfs injected, so its words would let a memory confirm itself. Only the user's words confirm or change a fact; the assistant's can at most add a new one, at lower confidence.
  about:
    - mpfs/api/lessons.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/api/lessons.py: e0e38578d0a1783866990f17cc42fb8017f8657f
