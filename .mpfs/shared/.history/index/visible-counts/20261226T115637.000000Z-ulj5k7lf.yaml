action: verify
at: 2026-12-26T11:56:37Z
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
    mpfs/index/view.py: "5f90791372d0e693fc3c35fa0ddb15db60e5399f"
    mpfs/index/text.py: "4617305f037ad203f52b11290311e64b7aac1bef"
