action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: gate
  summary: A rank cannot tell whether a fact bears on a prompt.
  content: Something always ranks first, even for an unrelated prompt. So the gate weighs each match on its own, by the prompt's words that it has and by likeness. Do not replace that with a cut on rank or score.
  about:
    - mpfs/retrieval/gate.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/retrieval/gate.py: "185d0f6cc6557296e4433ac66b2203e1fe86ad24"
