"""One change to several facts, as one transaction."""

import inspect
from collections.abc import Callable
from typing import Any

from mpfs.errors import FileError, MpfsError, UsageError
from mpfs.facts import move, write
from mpfs.facts.write import PlannedWrite, carry_out
from mpfs.model import fields
from mpfs.model.fact import Fact
from mpfs.model.schema import OPTIONAL
from mpfs.runtime import arguments
from mpfs.runtime.request import Request
from mpfs.text.display import clip, count

_PLANS: dict[str, Callable[..., PlannedWrite]] = {
    "delete": write.plan_deletion,
    "restore": write.plan_restoring,
    "verify": write.plan_verifying,
    "update": write.plan_update,
    "promote": move.plan_promotion,
}
_MOST_FAULTS = 10


def bulk(
    request: Request, /, action: str, refs: object, *, allow_secret: object = False, **given: Any
) -> list[Fact]:
    """Plan `action` for each ref, and write all of them or, if any is refused, none."""
    action = arguments.choice("action", "delete" if action == "forget" else action, *_PLANS)
    named = fields.argument("refs", refs, _refs)
    _check_arguments(action, given, len(named))
    if action == "update" and len(named) == 1:
        return [write.update(request, named[0], allow_secret=allow_secret, **given)]
    given.pop("replaces", None)
    if len(named) > 1:
        request.is_bulk = True
        request.refresh()  # once, where each id would look at its own file
    steps: dict[str, PlannedWrite] = {}
    faults: list[MpfsError] = []
    for ref in named:
        try:
            step = _PLANS[action](request, ref, **given)
        except MpfsError as error:
            faults.append(error)
        else:
            steps.setdefault(step.row.path, step)
    if faults:
        raise faults[0] if len(named) == 1 else _together(faults)
    return carry_out(request, [*steps.values()], arguments.flag("allow_secret", allow_secret))


def _refs(value: object) -> list[str]:
    if not isinstance(value, list | tuple | str):
        raise ValueError("must be a list of refs")
    listed = [value] if isinstance(value, str) else value
    return list(dict.fromkeys(map(fields.text, listed)))


def _check_arguments(action: str, given: dict[str, Any], size: int) -> None:
    if action == "update":
        known = ("content", *OPTIONAL, "add_keywords", "remove_keywords", "replaces")
        if unknown := [name for name in given if name not in known]:
            raise UsageError(f"update has no field {unknown[0][:40]!r}; it has {', '.join(known)}")
        own = [name for name in ("content", "key", "replaces") if given.get(name)]
        if own and size > 1:
            raise UsageError(f"{own[0]} is for a single fact; update them one at a time")
        return
    try:
        inspect.signature(_PLANS[action]).bind(None, None, **given)
    except TypeError as error:
        raise UsageError(f"{action}: {error}") from None


def _together(faults: list[MpfsError]) -> MpfsError:
    """The first fault's kind of error, with every different reason."""
    remedy = faults[0].remedy if len({fault.remedy for fault in faults}) == 1 else None
    reasons = list(dict.fromkeys(fault.problem if remedy else str(fault) for fault in faults))
    lines = [clip(reason, 1000) for reason in reasons[:_MOST_FAULTS]]
    if reasons[_MOST_FAULTS:]:
        lines.append(f"and {count(len(reasons) - _MOST_FAULTS, 'more problem')}")
    kind = UsageError if isinstance(faults[0], FileError) else type(faults[0])
    joint = "\n  " if lines[1:] else " "
    return kind(joint.join(["nothing was changed:", *lines]), remedy=remedy)
