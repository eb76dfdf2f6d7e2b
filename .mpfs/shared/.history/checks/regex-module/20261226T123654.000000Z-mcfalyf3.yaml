action: verify
at: 2026-12-26T12:36:54Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: regex-module
  content: To the regex module, {e} and {s} after an atom ask for a fuzzy match, and a nested counted repeat is written out in memory. So text/regexes.py escapes lone braces and bounds repeats before it compiles; never hand a pattern from a fact to regex or re directly.
  about:
    - mpfs/text/regexes.py::Regex
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-26T12:06:51Z
  verified:
    mpfs/text/regexes.py::Regex: def ef7ec2da67d2d1a2 392f16f0fd724eb7
