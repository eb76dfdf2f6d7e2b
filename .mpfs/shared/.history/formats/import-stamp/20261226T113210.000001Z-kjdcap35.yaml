action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: import-stamp
  content: x-imported holds digests of the text and fields that an import wrote; a value that differs from its digest is a person's, and sync keeps it. Changing how rule files are cut, or how the digests are made, makes check report source-changed in every vault until its owner syncs.
  about:
    - mpfs/features/rules/stamp.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:41:57Z
  verified:
    mpfs/features/rules/stamp.py: "6bff71d5fa15a6d28cd4cf32db8f056bebbb4f12"
