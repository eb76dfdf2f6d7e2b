"""How a workspace behaves, and the choices that each kind of process makes."""

from typing import Literal, NamedTuple


class Options(NamedTuple):
    fetching: Literal["now", "background", "never"] = "now"  # of models that are missing
    unnamed_is_owner: bool = False  # a caller with no name sees what the vault's owner sees
    starts_watcher: bool = False  # once that is cheaper than scanning again and again
    is_hurried: bool = False  # raise BusyError rather than wait, and estimate tokens
    gives_tips: bool = True  # False where nobody would read a tip that is given only once
    max_chars: int = 0  # of injected text; 0 for no limit
    heeds_shell: bool = True  # in a client's shell, the caller is taken for that client's agent


PYTHON = Options(unnamed_is_owner=True, starts_watcher=True, heeds_shell=False)
COMMAND = Options(unnamed_is_owner=True)
SERVER = Options(fetching="background")
HOOK = Options(fetching="never", is_hurried=True, gives_tips=False, max_chars=9_000)
DETACHED = Options(gives_tips=False)
