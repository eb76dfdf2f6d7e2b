"""Long-term memory for AI agents. The names in `__all__` are the whole public API."""

from mpfs.errors import (
    AmbiguousError,
    FileError,
    ModelError,
    MpfsError,
    NotFoundError,
    RefusedError,
    StorageError,
    UsageError,
    VaultError,
)

TYPE_CHECKING = False  # importing `typing` for this would slow every command
if TYPE_CHECKING:
    from mpfs.model.fact import Chunk, Fact
    from mpfs.model.results import Context, Hit, Packed
    from mpfs.vault import Vault

__version__ = "1.2.0"
__all__ = [
    "AmbiguousError",
    "Chunk",
    "Context",
    "Fact",
    "FileError",
    "Hit",
    "ModelError",
    "MpfsError",
    "NotFoundError",
    "Packed",
    "RefusedError",
    "StorageError",
    "UsageError",
    "Vault",
    "VaultError",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'mpfs' has no attribute {name!r}")
        from importlib import import_module

        homes = {"Vault": "vault", "Fact": "model.fact", "Chunk": "model.fact"}
        return getattr(import_module(f"mpfs.{homes.get(name, 'model.results')}"), name)
