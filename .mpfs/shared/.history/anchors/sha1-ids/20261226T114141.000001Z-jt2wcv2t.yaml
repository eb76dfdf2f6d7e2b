action: edit
at: 2026-12-26T11:21:04Z
by: maintainers@users.noreply.mpfs.example
fact:
  key: sha1-ids
  content: verified holds SHA-1 blob ids of files with LF line ends in every repository. Where git's ids differ (SHA-256, committed CRLF), the verified text is found by hashing the file's recent versions.
  about:
    - mpfs/git/code.py::Code._versions
  author: maintainers@users.noreply.mpfs.example
  created: 2026-12-25T16:21:09Z
  verified:
    mpfs/git/code.py::Code._versions: def 076015cb6fcf5e6a 2672f24e8318aebb
