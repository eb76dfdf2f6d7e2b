action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: unsure
  summary: When unsure whether two statements are the same, keep both.
  content: A wrong verdict of known loses a fact and a wrong one of changed buries one, while unsure costs only a look in review. So the words must show the first two, and the model's opinion only tips close cases.
  about:
    - mpfs/extraction/judge.py
  created: 2026-12-25T07:04:59Z
  verified:
    mpfs/extraction/judge.py: "0d6560f4fca719c59227d3d4c31c3edffec121fb"
