"""Every failure that a user can fix. Anything else that escapes is a bug."""

REMEDIES = {
    "confirm": "pass --confirm",
    "replace": "pass --replace to overwrite it",
    "allow_secret": "say where it is kept instead, keep the fact private, or pass --allow-secret",
    "restore": "`mpfs facts restore` brings it back",
}
"""The remedies whose wording depends on the door, as a shell user reads them."""


class MpfsError(Exception):
    """The root of all mpfs errors. The message says what is wrong and what to do next.

    Where the next step differs by door, `remedy` names it, and `problem` is the message without it.
    """

    code = "error"

    def __init__(self, problem: object = "", *more: object, remedy: str | None = None) -> None:
        super().__init__(f"{problem}; {REMEDIES[remedy]}" if remedy else problem, *more)
        self.problem = str(problem)
        self.remedy = remedy


class UsageError(MpfsError):
    """An argument is wrong."""

    code = "invalid_argument"


class VaultError(MpfsError):
    """There is no vault, or it cannot be used as it is."""

    code = "vault"


class NotFoundError(MpfsError):
    """No fact that the caller may see has this name."""

    code = "not_found"


class AmbiguousError(MpfsError):
    """Several facts have this name."""

    code = "ambiguous"


class RefusedError(MpfsError):
    """The write needs a confirmation, an override or more trust."""

    code = "refused"


class StorageError(MpfsError):
    """The disk would not take a write. Nothing was changed."""

    code = "storage"


class ModelError(MpfsError):
    """A model is not set, cannot be reached, or gave no usable answer."""

    code = "model"


class FileError(MpfsError):
    """A fact, a settings file or an import cannot be read."""

    code = "bad_file"

    def __init__(
        self, reason: str, path: str = "", line: int | None = None, kind: str = "invalid"
    ) -> None:
        place = f"{path}:{line}" if path and line else path
        super().__init__(f"{place}: {reason}" if place else reason)
        self.reason = reason
        self.path = path
        self.line = line
        self.kind = kind
