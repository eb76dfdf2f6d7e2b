# yaml-language-server: $schema=../../fact.schema.json
key: is-active
content: Ask `fields.is_active` whether a fact is live, and do not compare its stored status by hand.
checks:
  - forbid: '\.get\("status"(?:, "active")?\) [!=]='
    in:
      - mpfs/**/*.py
    bad: "if row.fields.get(\"status\", \"active\") == \"active\":"
    good: "if is_active(row.fields):"
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:50Z
