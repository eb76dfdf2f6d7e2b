action: verify
at: 2026-12-31T16:23:29Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: agent-writes
  content: Agents' writes are noted for `mpfs review` in one place, `Request.write`, from the files that a transaction wrote. A feature needs no code for it. A move is told by equal content, a purge by leaving no history record, and an import of rule files by its changed stamp.
  about:
    - mpfs/runtime/agent_writes.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-26T12:53:00Z
  verified:
    mpfs/runtime/agent_writes.py: "2e35d2a1a8ceebc5e81ec1c1498bfbd2ef290f83"
