# yaml-language-server: $schema=../../fact.schema.json
key: gitkeep
summary: The .gitkeep files stop git from moving facts into another scope.
content: init writes a .gitkeep in shared and protected. Without it, promoting a scope's last fact looks to git like a renamed folder, and a merge moves what other branches added there into the other scope.
about:
  - mpfs/store/scaffold.py
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/scaffold.py: "4ee534a024de116034239442d4c8622c4a793e53"
