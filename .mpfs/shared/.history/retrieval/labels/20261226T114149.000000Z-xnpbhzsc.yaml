action: update
at: 2026-12-26T11:41:49Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: labels
  content: A derived label keeps the opening word, the main clause's negation and what governs a rule, and quotes text that is not English. Picking the most telling words turned "Don't raise dependency floors" into "raise dependency". The catalog stores labels, so raise its VERSION when they change.
  about:
    - mpfs/text/labels.py::gist
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:42:40Z
  verified:
    mpfs/text/labels.py::gist: def dbcb5129e941921e 5cf7320c478f9b1a
