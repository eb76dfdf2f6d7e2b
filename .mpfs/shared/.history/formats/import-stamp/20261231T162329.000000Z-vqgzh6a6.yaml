action: verify
at: 2026-12-31T16:23:29Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: import-stamp
  content: x-imported holds digests of the text and fields that an import wrote; a value that differs from its digest is a person's, and sync keeps it. Changing how rule files are cut, or how the digests are made, makes check report source-changed in every vault until its owner syncs.
  about:
    - mpfs/store/stamp.py
  version: 3
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:41:57Z
  verified:
    mpfs/store/stamp.py: "0ea3d600d800e0db8ce43d00234d3ca13a0f0555"
