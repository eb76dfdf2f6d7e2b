"""Letting usearch and onnxruntime share a process.

On Linux usearch carries its own C++ library. If that is loaded before the system's, importing
onnxruntime later crashes the process.
"""

import contextlib
import sys

_is_prepared = False


def prepare_for_usearch() -> None:
    """Call it before importing usearch."""
    global _is_prepared
    if sys.platform == "linux" and "usearch" not in sys.modules:
        import ctypes

        with contextlib.suppress(OSError):
            ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
            _is_prepared = True


def would_onnxruntime_crash() -> bool:
    """True if the program that uses mpfs has imported usearch by itself."""
    is_late = "usearch" in sys.modules and "onnxruntime" not in sys.modules
    return sys.platform == "linux" and is_late and not _is_prepared
