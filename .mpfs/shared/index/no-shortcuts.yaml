# yaml-language-server: $schema=../../fact.schema.json
key: no-shortcuts
content: "Search vectors exactly, and keep no cache of tokenized rows. Measured: exact search of 100,000 vectors takes 3 ms, so a graph is not worth building, and the cache saved 1 ms. The forked scan stays: without it `mpfs search` at 10,000 facts takes 322 ms instead of 263 on an idle machine."
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-26T11:39:10Z
