# yaml-language-server: $schema=../../fact.schema.json
key: kept-facts
content: The page keeps each `Fact` of its list until its row or its state changes, since making 10,000 takes a second. A new state that the list shows, and that can change while the file does not, must join the tuple in `KeptFacts.facts`, or the list will show an old value.
about:
  - mpfs/ui/listing.py::KeptFacts.facts
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T15:37:04Z
verified:
  mpfs/ui/listing.py::KeptFacts.facts: def 9ca017cc643c6e58 c9fb4759b4bac34d
