# yaml-language-server: $schema=../../fact.schema.json
key: known-by-times
content: "Local state knows its vault by the times of files that are made once, not by a marker file. A read must write nothing in the repository, sandboxes make .git read-only, and git clean removes anything ignored. Inodes alone would not do: a new repository at an old path often gets the same ones."
about:
  - mpfs/state/folder.py::_describe
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:24:02Z
verified:
  mpfs/state/folder.py::_describe: def 2ad2dd31a2f025b2 fb2cc7e4805e34b5
