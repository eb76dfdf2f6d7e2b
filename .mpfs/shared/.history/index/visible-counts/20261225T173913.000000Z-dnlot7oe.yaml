action: verify
at: 2026-12-25T17:39:13Z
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
    mpfs/index/view.py: "7897ca6ba25a1d8e561e923548556909de42c2a1"
    mpfs/index/text.py: f7fea2a0d2b52b6f33a96980f519466df796a40c
