action: verify
at: 2026-12-31T17:45:29Z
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
    mpfs/store/scaffold.py: "6fd76fa4ea61f48f441b8b5ce9e7703db25cee99"
