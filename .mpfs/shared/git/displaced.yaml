# yaml-language-server: $schema=../../fact.schema.json
key: displaced
content: After a rename/rename or file-location conflict git writes merged text, with no markers, into a scope that it may not belong in. Such a file has stage 2 or 3 alone in git's index, and is withheld until that is settled.
about:
  - mpfs/store/unmerged.py
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:24:11Z
verified:
  mpfs/store/unmerged.py: "59cf6d021b87ba58e56df0fd8eb62fa07a04d47b"
