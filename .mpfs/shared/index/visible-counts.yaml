# yaml-language-server: $schema=../../fact.schema.json
key: visible-counts
summary: Count terms with view.count, never with tantivy's doc_freq.
content: doc_freq counts deleted rows, other agents' private facts and document chunks. Ranking, typo mending and the gate must use view.count, which counts the caller's audiences, or hidden facts would shape the answer.
about:
  - mpfs/index/view.py
  - mpfs/index/text.py
created: 2026-12-25T07:04:58Z
verified:
  mpfs/index/view.py: "3ff1b3a2f5286f63515562ddee20b4317a2bd81c"
  mpfs/index/text.py: "4617305f037ad203f52b11290311e64b7aac1bef"
