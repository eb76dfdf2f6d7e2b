# yaml-language-server: $schema=../fact.schema.json
key: agent-writes
content: Agents' writes are noted for `mpfs review` in one place, `Request.write`, from the files that a transaction wrote. A feature needs no code for it. A move is told by equal content, a purge by leaving no history record, and an import of rule files by its changed stamp.
about:
  - mpfs/runtime/agent_writes.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:53:00Z
verified:
  mpfs/runtime/agent_writes.py: "45429daf4090c12d8bf4f1e8f0c914d12673b655"
