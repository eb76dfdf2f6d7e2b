# yaml-language-server: $schema=../../fact.schema.json
key: plans
summary: A change of several files is a plan that the next holder finishes or undoes.
content: A change of several steps is written down as a plan before the first rename. Whoever takes the lease over finishes it or takes it back, and the lease's folder alone tells how far it came. Keep no progress anywhere else.
about:
  - mpfs/store/transaction.py
version: 2
created: 2026-12-25T07:04:56Z
verified:
  mpfs/store/transaction.py: "4c035f2fdbe02cd516c5db7f35a21b8ec727a3fe"
