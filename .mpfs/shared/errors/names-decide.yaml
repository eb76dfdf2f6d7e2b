# yaml-language-server: $schema=../../fact.schema.json
key: names-decide
content: A known error is matched by one line of the pasted text. Names in it must be equal if the message is short or the fix speaks of them, so that another missing module is another error. Failures are kept only as fingerprints, never as output.
about:
  - mpfs/text/error_text.py::KnownError
author: maintainers@users.noreply.mpfs.example
created: 2026-12-31T16:05:42Z
verified:
  mpfs/text/error_text.py::KnownError: def ee56d5783850b5fa 80d0379e009fe2bd
