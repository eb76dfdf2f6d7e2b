action: edit
at: 2026-12-26T11:29:06Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: assistant-words
  summary: An assistant's words never confirm or change a fact.
  content: An assistant repeats what mpfs injected, so its words would let a memory confirm itself. Only the user's words confirm or change a fact; the assistant's can at most add a new one, at lower confidence.
  about:
    - mpfs/capture/candidates.py::Recorder._objection
  version: 2
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/capture/candidates.py::Recorder._objection: def e17151fc26527fb8 d2179ff3d968304b
