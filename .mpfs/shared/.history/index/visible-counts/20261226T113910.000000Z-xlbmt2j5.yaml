action: verify
at: 2026-12-26T11:39:10Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: visible-counts
  summary: Count terms with view.count, never with tantivy's doc_freq.
  content: doc_freq counts deleted rows, other agents' private facts and document chunks. Ranking, typo mending and the gate must use view.count, which counts the caller's audiences, or hidden facts would shape the answer.
  about:
    - mpfs/index/view.py
    - mpfs/index/text.py
  created: 2026-12-25T07:04:58Z
  verified:
    mpfs/index/view.py: "559668a17575cf742e26b9dc7a1a1a8371922f93"
    mpfs/index/text.py: "54c5c10a44039b334cd484d47a024ac2227b3481"
