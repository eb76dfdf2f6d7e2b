action: verify
at: 2026-12-26T11:46:23Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: displaced
  content: After a rename/rename or file-location conflict git writes merged text, with no markers, into a scope that it may not belong in. Such a file has stage 2 or 3 alone in git's index, and is withheld until that is settled.
  about:
    - mpfs/store/unmerged.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:24:11Z
  verified:
    mpfs/store/unmerged.py: d8c88641cec4df7d56da226ffb4cdad16c4055b3
