action: edit
at: 2026-12-26T11:35:03Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: seal
  summary: tantivy and the vectors do not check their files, so a seal does.
  content: A damaged tantivy or vector file gives wrong answers, a panic or a bus error. Their sizes and times are sealed after each update and compared before use, so code that writes those files must renew the seal.
  about:
    - mpfs/index/integrity.py
  version: 2
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/index/integrity.py: "3d4ae9e873e69211b7db0372371eae6f42faf6ef"
