action: verify
at: 2026-12-31T16:05:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: gitkeep
  summary: The .gitkeep files stop git from moving facts into another scope.
  content: init writes a .gitkeep in shared and protected. Without it, promoting a scope's last fact looks to git like a renamed folder, and a merge moves what other branches added there into the other scope.
  about:
    - mpfs/store/scaffold.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/scaffold.py: "9909c78676a9bf9b84b34f78ccb251d776b71394"
