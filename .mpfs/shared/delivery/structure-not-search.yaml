# yaml-language-server: $schema=../../fact.schema.json
key: structure-not-search
content: "A task's words do not predict which rules it needs: fitted on real tasks, likeness to the prompt got no weight. So imported rules come by folder, glob and moment. Do not try to lower the cost with a cleverer search."
about:
  - mpfs/delivery/due.py::general
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T16:05:38Z
verified:
  mpfs/delivery/due.py::general: def 4e29907cd48c2223 f0d96ff26c70889e
