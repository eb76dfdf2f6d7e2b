# yaml-language-server: $schema=../../fact.schema.json
key: driver-first-word
summary: Git trusts the merge driver's first word, not its exit status.
content: The configured merge command reads the first word that mpfs merge-driver prints, Merged or Conflict, and otherwise falls back to git merge-file. An exit status cannot tell a conflict from a missing mpfs, after which git would keep our side with no markers. Clones hold that command in their configuration, so never reword those two.
about:
  - mpfs/merge/driver.py
  - mpfs/cli/merge.py
version: 3
created: 2026-12-25T07:04:57Z
verified:
  mpfs/merge/driver.py: e0342846afc96ad565cf9a7763b23f6ddafd8b2b
  mpfs/cli/merge.py: "73149c55c0bfa100a6e0bbcb8965243933e12f82"
