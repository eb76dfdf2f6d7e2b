# yaml-language-server: $schema=../../fact.schema.json
key: onnxruntime-telemetry
content: onnxruntime reports its use to Microsoft by default, on Linux too, and only ORT_DISABLE_TELEMETRY=1 set before the import stops all of it. Import it only through encoder.runtime(), which sets that.
about:
  - mpfs/embeddings/encoder.py::runtime
author: maintainers@users.noreply.mpfs.example
created: 2026-12-25T16:58:23Z
verified:
  mpfs/embeddings/encoder.py::runtime: def c8ca76ac9bce6672 2cccea9bc7aec838
