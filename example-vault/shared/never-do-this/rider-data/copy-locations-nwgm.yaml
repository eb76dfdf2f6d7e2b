# yaml-language-server: $schema=../../../fact.schema.json
content: |-
  Never do this › Rider data ›
  Copy ride locations to a laptop.
author: dev@example.com
source: example-vault/AGENTS.md
created: 2026-12-25T16:16:39Z
seq: 10
x-imported: text:k2uj26bf
