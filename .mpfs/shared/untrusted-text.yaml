# yaml-language-server: $schema=../fact.schema.json
key: untrusted-text
content: "Print stored text through mpfs/text/display.py: `printable` for a person, `untagged` or `inset` for an agent, `to_json` for a program. `str.isprintable` is no test, as it passes variation selectors and Hangul fillers. A new line that introduces facts or refuses a call goes into `_OWN_LINE`. What a form sends back passes through `restored`."
applies_to:
  - mpfs/delivery/**
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T15:41:00Z
