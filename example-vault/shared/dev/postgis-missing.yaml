# yaml-language-server: $schema=../../fact.schema.json
pointer: "DEV: postgis-missing"
summary: If a migration finds no geography type, stop the other Postgres on port 5432
content: |
  Another Postgres, without PostGIS, is answering on port 5432. Stop it and run `make dev`
  again. Do not change the migration.
on_error:
  - 'psycopg.errors.UndefinedObject: type "geography" does not exist'
author: dev@example.com
created: 2026-08-11T09:25:00Z
