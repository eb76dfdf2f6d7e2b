# yaml-language-server: $schema=../../fact.schema.json
key: shared-cache
content: "Releases share one cache, so whatever is kept there carries its format in its name: VERSION for an index, _RECIPES for a prepared model. Raise the number when its meaning, a default model or a pin changes. Pin only a revision that you have fetched and tested."
about:
  - mpfs/embeddings/cache.py::_RECIPES
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T15:25:07Z
verified:
  mpfs/embeddings/cache.py::_RECIPES: def f39a7cfd1d78c7cd 4c9e7d22c2cd882f
