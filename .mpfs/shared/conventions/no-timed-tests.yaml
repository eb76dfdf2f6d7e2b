# yaml-language-server: $schema=../../fact.schema.json
key: no-timed-tests
content: Speed targets belong in `benchmarks/`. A test that times its code fails on a busy machine.
checks:
  - forbid: '\b(?:perf_counter|timeit)\b'
    in:
      - tests/**/*.py
    skip:
      - comments
      - strings
    bad: began = time.perf_counter()
    good: deadline = time.monotonic() + seconds
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T12:06:51Z
