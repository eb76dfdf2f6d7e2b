action: update
at: 2026-12-25T17:01:11Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: lazy-imports
  summary: Import heavy libraries inside the function that needs them.
  content: Every command and hook pays for each import at the top of an api or cli file. Import numpy, yaml, tantivy and the modules that load them inside the function that needs them. A test lists what each command may load.
  about:
    - tests/test_structure.py
    - mpfs/api/vault.py
  created: 2026-12-25T07:04:59Z
  verified:
    tests/test_structure.py: b2031aa6c1677dfca47b92a173008fe0ca953ca5
    mpfs/api/vault.py: e48579e1323d251e21693c2bca0db411efe9318f
