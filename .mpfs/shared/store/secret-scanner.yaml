# yaml-language-server: $schema=../../fact.schema.json
key: secret-scanner
summary: Credentials are found by our own rules, not by a scanning library.
content: Secret-scanning libraries take longer to import than a whole write takes, and their entropy rules flag the hashes that facts often hold. Each of our rules is compiled only when one of its cue strings is in the text.
about:
  - mpfs/store/secrets.py
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/secrets.py: a565daef82663be2c0ed638c7338786de50dca55
