action: edit
at: 2026-12-26T11:30:08Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: rules-are-cut-by-shape
  content: Rule files are cut by shape (headings, lead-ins, tags, list length), and where the shape leaves it open the text stays together. Word lists in formats/ may only join more text or add a trigger; no rule may depend on one to keep its meaning. A new shape goes into test_what_governs_a_rule_goes_with_it.
  about:
    - mpfs/transfer/formats/grouping.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:41:53Z
  verified:
    mpfs/transfer/formats/grouping.py: "74e0c33427f6520f16fe6fe48e17a3c729babbb0"
