action: update
at: 2026-12-25T17:01:13Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: yaml-edits
  summary: YAML is edited by offset, since a round-trip library rewrites untouched lines.
  content: "A write replaces only the characters of the values that change, at the offsets that libyaml reports, and reads the result back. Do not dump a whole fact through ruamel.yaml: it rewrites ---, indentation, True and long lines."
  about:
    - mpfs/store/yamlsplice.py
  created: 2026-12-25T07:04:57Z
  verified:
    mpfs/store/yamlsplice.py: "4d73fb00be7f260605b9b91d14611964b5f85b60"
