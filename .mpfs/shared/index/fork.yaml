# yaml-language-server: $schema=../../fact.schema.json
key: fork
content: "After a fork, never stop the inherited watchdog observer: it shares its inotify descriptor and stop pipe with the parent, whose watching would end. The child drops it, and reopens its SQLite connections."
about:
  - mpfs/index/watcher.py::Watcher.stop
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:25:52Z
verified:
  mpfs/index/watcher.py::Watcher.stop: def b208d78f707342b3 dbe0b5fc3eb9989a
