action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: driver-first-word
  summary: Git trusts the merge driver's first word, not its exit status.
  content: The configured merge command reads the first word that mpfs merge-driver prints, Merged or Conflict, and otherwise falls back to git merge-file. An exit status cannot tell a conflict from a missing mpfs, after which git would keep our side with no markers. Clones hold that command in their configuration, so never reword those two.
  about:
    - mpfs/git/driver.py
    - mpfs/cli/merge.py
  version: 2
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/git/driver.py: "53458ecdbecb3416c254f8d967d2f639c893d89b"
    mpfs/cli/merge.py: ad03a76ae0e745ff2e64b885a108faab65a8cbf9
