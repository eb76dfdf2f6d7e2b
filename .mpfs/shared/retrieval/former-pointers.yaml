# yaml-language-server: $schema=../../fact.schema.json
key: former-pointers
content: text/former.py recomputes the pointers of release 1.0 so that they still work as REFs. It looks like a copy of the label code, but it must never change, and neither may FILLERS.
about:
  - mpfs/text/former.py
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:42:44Z
verified:
  mpfs/text/former.py: "76808edeab979dc0041e91d078a7c779ad6c3894"
