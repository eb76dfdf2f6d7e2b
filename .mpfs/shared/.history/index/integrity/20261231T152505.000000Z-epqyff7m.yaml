action: verify
at: 2026-12-31T15:25:05Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: seal
  summary: tantivy and the vectors do not check their files, so a seal does.
  content: A damaged tantivy or vector file gives wrong answers, a panic or a bus error. Their sizes and times are sealed after each update and compared before use, so code that writes those files must renew the seal.
  about:
    - mpfs/index/generations.py
  version: 3
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/index/generations.py: "7671e4e413220f3545cba189e422d82a2b0e6027"
