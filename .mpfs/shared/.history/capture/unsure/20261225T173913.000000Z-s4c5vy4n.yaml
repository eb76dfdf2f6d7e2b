action: verify
at: 2026-12-25T17:39:13Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: unsure
  summary: When unsure whether two statements are the same, keep both.
  content: A wrong verdict of known loses a fact and a wrong one of changed buries one, while unsure costs only a look in review. So the words must show the first two, and the model's opinion only tips close cases.
  about:
    - mpfs/extraction/judge.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/extraction/judge.py: ef8019536e8b4c0a308cb49fbc6b70a405ff6227
