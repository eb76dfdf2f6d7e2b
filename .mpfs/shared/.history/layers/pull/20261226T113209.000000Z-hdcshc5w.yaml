action: update
at: 2026-12-26T11:32:09Z
by: maintainers@users.noreply.mpfs.example
agent: default
fact:
  key: pull
  content: A pull clones anew and reads git's objects, with no checkout, so no lock survives a kill and no hook, filter or link of the remote has any effect. Replacing link.json is the one step that puts a copy in use. Copies and consents are data and not cache, since only link and pull may use the network.
  about:
    - mpfs/layers/links.py::fetch
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:25:47Z
  verified:
    mpfs/layers/links.py::fetch: def 1eea0e22620592e3 6609074e52565a35
