# yaml-language-server: $schema=../../fact.schema.json
key: untrusted-settings
summary: A vault's own settings never choose a model, URL or credential.
content: A cloned vault is untrusted input, so the [models] table is read only from the user's own file and the environment. Any new setting that names a command, URL, model or credential belongs there.
about:
  - mpfs/store/settings.py
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/settings.py: "2d39bb2f5ab45e1487c33a0ce1dd1084b6cea740"
