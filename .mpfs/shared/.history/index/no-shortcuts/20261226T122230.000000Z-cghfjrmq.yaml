action: update
at: 2026-12-26T12:22:30Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: no-shortcuts
  content: "Search vectors exactly, and scan in the command's own process. Measured: exact search of 100,000 vectors takes 3 ms, so a graph is not worth building; a forked scan saved at best an eighth of a search command at 10,000 facts, and cost time on a busy machine; a cache of tokenized rows saved 1 ms."
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-26T11:39:10Z
