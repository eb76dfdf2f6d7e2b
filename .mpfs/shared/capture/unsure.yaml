# yaml-language-server: $schema=../../fact.schema.json
key: unsure
summary: When unsure whether two statements are the same, keep both.
content: A wrong verdict of known loses a fact and a wrong one of changed buries one, while unsure costs only a look in review. So the words must show the first two, and the model's opinion only tips close cases.
about:
  - mpfs/capture/judge.py
version: 2
created: 2026-12-25T07:04:59Z
verified:
  mpfs/capture/judge.py: fdb2db778f9958def75a9d2d4dd64a2569d52320
