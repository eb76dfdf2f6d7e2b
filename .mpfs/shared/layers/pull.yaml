# yaml-language-server: $schema=../../fact.schema.json
key: pull
content: A pull clones anew and reads git's objects, with no checkout, so no lock survives a kill and no hook, filter or link of the remote has any effect. Replacing link.json is the one step that puts a copy in use. Copies and consents are data and not cache, since only link and pull may use the network.
about:
  - mpfs/layers/links.py::_fetch
version: 2
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:25:47Z
verified:
  mpfs/layers/links.py::_fetch: def 0c61d334c79ac418 973b8c444a192b94
