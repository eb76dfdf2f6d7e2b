action: edit
at: 2026-12-26T11:27:29Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: yaml-edits
  summary: YAML is edited by offset, since a round-trip library rewrites untouched lines.
  content: "A write replaces only the characters of the values that change, at the offsets that libyaml reports, and reads the result back. Do not dump a whole fact through ruamel.yaml: it rewrites ---, indentation, True and long lines."
  about:
    - mpfs/store/yaml/splice.py
  version: 2
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/yaml/splice.py: "5079c09309299d41427d02d79be2179726c77251"
