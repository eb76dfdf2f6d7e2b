- id: mpfs-check
  name: mpfs check
  description: Find broken, doubled and unsafe facts.
  entry: mpfs check
  language: python
  pass_filenames: false
  always_run: true
- id: mpfs-lint
  name: mpfs lint
  description: Find staged changes that break a fact's checks.
  entry: mpfs lint --staged
  language: python
  pass_filenames: false
  always_run: true
