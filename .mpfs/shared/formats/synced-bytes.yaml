# yaml-language-server: $schema=../../fact.schema.json
key: synced-bytes
content: "A shared fact that a sync adds has no author and no created, on purpose: two people who sync the same rule must write the same bytes, or plain git reports an add/add conflict. Put nothing of the machine, the user or the clock into it."
about:
  - mpfs/transfer/plan.py::Planner._new
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T15:40:40Z
verified:
  mpfs/transfer/plan.py::Planner._new: def cab1f941060a4481 845be44f1743c601
