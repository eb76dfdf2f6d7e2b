action: verify
at: 2026-12-26T11:46:23Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: when-a-copy-goes
  content: A safety copy may go only when history or git has its text, on a purge, or after 30 days missing. So a write first rescues what only the copy has (Batch._rescue). Equal text in another fact is no reason to drop one.
  about:
    - mpfs/git/kept.py
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:24:08Z
  verified:
    mpfs/git/kept.py: "2363fd43c2138f96735727c8575ec20d433ee3df"
