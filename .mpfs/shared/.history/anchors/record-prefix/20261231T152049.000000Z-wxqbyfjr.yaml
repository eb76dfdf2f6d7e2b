action: verify
at: 2026-12-31T15:20:49Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: record-prefix
  content: A part's value in verified starts with a short word and a space (def, lines). A bare hash after a key such as auth.py::API_TOKEN would be refused as a credential.
  about:
    - mpfs/anchors/parts.py::Verified
  version: 2
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:20:55Z
  verified:
    mpfs/anchors/parts.py::Verified: def c3be1f5b7823b011 cea5d843d7c087c6
