action: verify
at: 2026-12-31T16:05:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: untrusted-settings
  summary: A vault's own settings never choose a model, URL or credential.
  content: A cloned vault is untrusted input, so the [models] table is read only from the user's own file and the environment. Any new setting that names a command, URL, model or credential belongs there.
  about:
    - mpfs/store/settings.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/settings.py: "50d7ffbaf662a33f8073ef386b5d477a27aad199"
