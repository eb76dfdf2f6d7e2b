action: verify
at: 2026-12-26T11:46:23Z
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
    mpfs/store/settings.py: dc05e2aa46a42572885f02059322a987355a279d
