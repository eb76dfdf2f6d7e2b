# yaml-language-server: $schema=../../fact.schema.json
key: yaml-edits
summary: YAML is edited by offset, since a round-trip library rewrites untouched lines.
content: "A write replaces only the characters of the values that change, at the offsets that libyaml reports, and reads the result back. Do not dump a whole fact through ruamel.yaml: it rewrites ---, indentation, True and long lines."
about:
  - mpfs/store/yaml/writer.py
version: 3
created: 2026-12-25T07:04:57Z
verified:
  mpfs/store/yaml/writer.py: "08effcbe936bae2da2fdafa1864e0004c9832cd7"
