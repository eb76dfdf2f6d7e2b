action: verify
at: 2026-12-26T11:46:23Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: secret-scanner
  summary: Credentials are found by our own rules, not by a scanning library.
  content: Secret-scanning libraries take longer to import than a whole write takes, and their entropy rules flag the hashes that facts often hold. Each of our rules is compiled only when one of its cue strings is in the text.
  about:
    - mpfs/store/secrets.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/secrets.py: "642be273fb467c2e36ef3f1885f6a321e71e217e"
