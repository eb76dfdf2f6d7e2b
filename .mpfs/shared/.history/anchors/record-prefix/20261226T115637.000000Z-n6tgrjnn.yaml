action: update
at: 2026-12-26T11:56:37Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: record-prefix
  content: A part's value in verified starts with a short word and a space (def, lines). A bare hash after a key such as auth.py::API_TOKEN would be refused as a credential.
  about:
    - mpfs/anchors/parts.py::Record
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:20:55Z
  verified:
    mpfs/anchors/parts.py::Record: def ae9d641e843e6c49 fdf2b5a40456329c
