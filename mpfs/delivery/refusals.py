"""Refusing a call so that facts are read first. The same call is never refused for ever."""

from mpfs.checks.journal import digest
from mpfs.delivery import blocks, due
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.moment import Delivery, Item
from mpfs.delivery.scene import Scene
from mpfs.text import shell

_MOST_REFUSED_EDITS = 2  # in a conversation, for rules that were not given in time
_HELD_COMMAND = (
    "This command was not run, so that the following could be read first. "
    "If it is still the right command, running it again will go through."
)
_NOT_MADE = "This edit was not made, so that the rules for its file could be read first. "
_HELD_EDIT = f"{_NOT_MADE}If it keeps to them, making the same edit again will go through."
_EARLY_EDIT = f"{_NOT_MADE}Make it again, changed if they call for that."


def of_holds(
    scene: Scene, conversation: Conversation, now_due: list[Item], said: Delivery
) -> Delivery:
    """The facts with `hold` that refuse this call. Only trying it again lets it through."""
    if not _can_refuse(scene, conversation):
        return Delivery()
    holding = _holding_commands(scene)
    if any(item.row.fields.get("hold") for item in now_due):
        holding |= _holding_files(scene, conversation.held)
    holding = {mark: item for mark, item in holding.items() if mark not in conversation.held}
    items = _unsaid([*holding.values()], said)
    lead = _HELD_EDIT if scene.moment.edits else _HELD_COMMAND
    refusal = _refusal(scene, conversation, lead, items, said)
    if not holding or (items and not refusal.given):
        return Delivery()
    conversation.held += holding
    return refusal


def of_edit(
    scene: Scene, conversation: Conversation, needed: list[Item], said: Delivery
) -> Delivery:
    """Those of the rules for an edit that the agent has yet to read, as a refusal of it."""
    is_allowed = scene.request.settings.hold_edits and _can_refuse(scene, conversation)
    if not (scene.call.edits and is_allowed):
        return Delivery()
    is_refused = said.answer == "refuse"
    if conversation.refused_edits >= _MOST_REFUSED_EDITS and not is_refused:
        return Delivery()
    items = _unsaid(conversation.lacking(scene, needed), said)
    refusal = _refusal(scene, conversation, _EARLY_EDIT, items, said)
    if not refusal.given:
        return Delivery()
    conversation.refused_edits += not is_refused
    return refusal


def _holding_commands(scene: Scene) -> dict[str, Item]:
    return {
        f"{row.path}#{digest(words.forms[-1])}": Item(row, f"holds {pattern}", True)
        for row, pattern in scene.due_before
        for words in scene.commands
        if row.fields.get("hold") and shell.matching(row.fields["before"], [words])
    }


def _holding_files(scene: Scene, held: list[str]) -> dict[str, Item]:
    """The holds on the edited files. An edit that is tried again spends them for its file."""
    holding = {}
    call = digest(scene.call.edits, scene.call.command)
    for path in scene.edited:
        for item in (it for it in due.for_files(scene, [path]) if it.row.fields.get("hold")):
            tried, spent = (f"{item.row.path}#{digest(path, it)}" for it in (call, ""))
            if tried in held and spent not in held:
                held.append(spent)
            if spent not in held:
                holding[tried] = item
    return holding


def _can_refuse(scene: Scene, conversation: Conversation) -> bool:
    return bool(scene.moment.can_hold and conversation.name and scene.request.usage.db.is_kept)


def _unsaid(items: list[Item], said: Delivery) -> list[Item]:
    """The items that are not part of what is said already, each once."""
    told = {item.row.n for item, _ in said.given}
    return [*{item.row.n: item for item in items if item.row.n not in told}.values()]


def _refusal(
    scene: Scene, conversation: Conversation, lead: str, items: list[Item], said: Delivery
) -> Delivery:
    lead = "" if said.answer == "refuse" else f"{lead}\n"
    return blocks.after(said, lead, scene, conversation, items)._replace(answer="refuse")
