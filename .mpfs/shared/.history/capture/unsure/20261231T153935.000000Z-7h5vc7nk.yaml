action: verify
at: 2026-12-31T15:39:35Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: unsure
  summary: When unsure whether two statements are the same, keep both.
  content: A wrong verdict of known loses a fact and a wrong one of changed buries one, while unsure costs only a look in review. So the words must show the first two, and the model's opinion only tips close cases.
  about:
    - mpfs/capture/judge.py
  version: 2
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/capture/judge.py: "0ea1429a57d0b53de19e1daa19960e3266f5f81b"
