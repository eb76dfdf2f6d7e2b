# yaml-language-server: $schema=../../fact.schema.json
pointer: "DB: migrations"
summary: Alembic; each migration must work with the previous release still running
content: |
  Schema migrations are written with Alembic and run before the new code starts, so each
  must work with the previous release. Add a column in one release and drop the old one in
  a later one. Build indexes with CONCURRENTLY.
keywords: alembic schema database
applies_to:
  - migrations/
importance: 0.8
author: dev@example.com
created: 2026-04-29T13:47:00Z
