"""The one function behind every hook and `inject`."""

import time

from mpfs.anchors.changes import made_stale
from mpfs.delivery import entries, relevant, render
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.entries import Pair
from mpfs.delivery.moment import Delivery, Item, Moment
from mpfs.delivery.scene import Scene
from mpfs.index.lookup import count_live
from mpfs.runtime.request import Request

_ATTEMPTS = 8
_MOST_RETRIEVED_WAITING = 24
_SMALL = 300  # facts: few enough to see whether all have been given, before searching them
_HOLD = (
    "This command was not run, so that the following could be read first. "
    "If it is still the right command, running it again will go through."
)


def deliver(request: Request, moment: Moment) -> Delivery:
    """What the agent is to be told now. Of several hooks at once, only one gets each fact."""
    if not (request.settings.enabled and request.settings.inject):
        return Delivery()
    if moment.kind == "start":
        _owe_start(request, moment)
    request.refresh()
    turn = _Turn(Scene(request, moment))
    for _ in range(_ATTEMPTS):
        conversation = Conversation(request, moment.session)
        conversation.begin(moment)
        delivery = turn.decide(conversation)
        if moment.deadline is not None and time.time() > moment.deadline:
            return Delivery()
        if conversation.save():
            break
    else:  # a hold that cannot be remembered would refuse the command for ever
        delivery = Delivery() if delivery.is_hold else delivery
    used = (item for item, _ in delivery.given if item.is_due or moment.kind != "start")
    request.usage.touch((item.row.path for item in used), request.now(), hit=False)
    return delivery


def _owe_start(request: Request, moment: Moment) -> None:
    """Noted before any slow work: if the index is busy or time runs out, the next hook gives it."""
    conversation = Conversation(request, moment.session)
    conversation.begin(moment._replace(call=""))
    conversation.save()


class _Turn:
    """Keeps its searches, since another hook of the conversation may make it decide again."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._request, self._moment = scene, scene.request, scene.moment
        self._found: dict[relevant.Question, list[Item]] = {}

    def decide(self, conversation: Conversation) -> Delivery:
        moment = self._moment
        self._scene.loaded = {*moment.loaded, *conversation.loaded}  # some load with a nearby file
        wants_start = moment.kind == "start" or conversation.is_start_owed
        delivery = self._hold(conversation)
        is_start = not delivery and wants_start and moment.can_tell and not conversation.is_started
        if is_start:
            from mpfs.delivery import start

            delivery = start.opening(self._scene, conversation)
        if delivery:
            conversation.record(moment, delivery, is_start=is_start)
        if delivery and (delivery.is_hold or moment.kind == "start"):
            return delivery
        if moment.kind == "start" and not moment.can_tell:
            return Delivery()
        room = moment.max_chars - (len(delivery.text) + 1 if delivery else 0)
        rest = self._next(conversation, room)
        conversation.record(moment, rest, is_start=False)
        if not delivery:
            return rest
        text = "\n".join(filter(None, [delivery.text, rest.text]))
        return Delivery(text, False, [*delivery.given, *rest.given], rest.held_back)

    def _hold(self, conversation: Conversation) -> Delivery | None:
        moment = self._moment
        is_remembered = conversation.name and self._request.usage.db.is_kept
        if not (moment.can_hold and is_remembered) or moment.has_run:
            return None
        holding = [
            Item(row, f"holds {pattern}", True)
            for row, pattern in self._scene.applying.before(self._scene.commands)
            if row.fields.get("hold") and row.path not in conversation.held
        ]
        room = moment.max_chars - len(_HOLD) - 1
        pairs = entries.paired(self._request, holding)
        given = entries.fit_due(pairs, lambda some: len(self._text(some)) <= room)
        if not given:
            return None
        conversation.held += [item.row.path for item in holding]
        left = [item for item in holding if all(item.row.n != each.row.n for each, _ in given)]
        return Delivery(f"{_HOLD}\n{self._text(given)}", True, given, left)

    def _next(self, conversation: Conversation, room: int) -> Delivery:
        """What is due, and the best of what was retrieved. The rest is held back."""
        scene, request = self._scene, self._request
        waiting = [item for item in conversation.take_waiting() if scene.is_live(item.row)]
        due = [*(item for item in waiting if item.is_due), *self._due(conversation)]
        is_repeat = conversation.is_repeat()
        found = [] if is_repeat else self._retrieved(conversation)
        earlier = [item for item in waiting if not item.is_due]
        is_working = self._moment.kind == "tool" and not is_repeat
        if is_working:
            found = sorted(found + earlier, key=lambda item: -item.score)
        elif is_repeat or not found:  # a new subject replaces what the last one left over
            found += [item._replace(needs_work=True) for item in earlier]
        items = [item for item in due if not scene.is_loaded(item.row)]
        items += [item for item in found if scene.may_retrieve(item.row)]
        pairs = entries.paired(request, items)
        has = conversation.has
        pairs = [(it, e) for it, e in pairs if not has(it.row.path, e.fact, is_due=it.is_due)]
        ready = [pair for pair in pairs if is_working or not pair[0].needs_work]
        given = self._fitted(conversation, ready, room) if self._moment.can_tell else []
        taken = {item.row.n for item, _ in given}
        left = [item for item, _ in pairs if item.row.n not in taken]
        held_back = left[: sum(item.is_due for item in left) + _MOST_RETRIEVED_WAITING]
        return Delivery(self._text(given), False, given, held_back)

    def _fitted(self, conversation: Conversation, pairs: list[Pair], room: int) -> list[Pair]:
        settings = self._request.settings
        limit = min(room, settings.inject_max_chars or room)
        due = sum(item.is_due for item, _ in pairs)
        chosen = pairs[: due + settings.inject_max_items]
        if not chosen:
            return []
        chosen = entries.with_warnings(self._request, chosen, conversation.paths())

        def fits(some: list[Pair]) -> bool:
            return len(self._text(some)) <= limit

        return entries.fit_retrieved(entries.fit_due(chosen[:due], fits), chosen[due:], fits)

    def _due(self, conversation: Conversation) -> list[Item]:
        scene, moment, applying = self._scene, self._moment, self._scene.applying
        due = [Item(row, f"before {it}", True) for row, it in applying.before(scene.commands)]
        due += [Item(row, f"applies to {it}", True) for row, it in applying.to_files(scene.paths)]
        if moment.is_edit and moment.has_run and scene.files:
            edited = made_stale(
                self._request.reading(scene.only.audiences), scene.files, scene.only
            )
            stale = filter(scene.is_live, edited)
            due += [Item(row, "this edit made it stale", True) for row in stale]
        if conversation.name:  # new since the start, or the start never came
            due += [Item(row, "always", True) for row in applying.always()]
        return due

    def _retrieved(self, conversation: Conversation) -> list[Item]:
        scene = self._scene
        found = relevant.about_files(scene) if scene.files else []
        if not self._request.settings.inject_max_items or self._knows_all(conversation):
            return found
        version = self._request.catalog.marks()["docs"]
        for question in relevant.questions(scene):
            if self._moment.kind == "prompt" or conversation.is_new_question((question, version)):
                if question not in self._found:
                    self._found[question] = relevant.retrieved(scene, question)
                found += self._found[question]
        return found

    def _knows_all(self, conversation: Conversation) -> bool:
        """Whether the agent has the whole vault, so that a search could find nothing new."""
        scene, request = self._scene, self._request
        if not (conversation.paths() or self._moment.loaded):
            return False
        if count_live(request.catalog, scene.only, _SMALL + 1) > _SMALL:
            return False
        rows = [r for r in request.visible.matching(scene.only) if scene.is_live(r)]
        pairs = entries.paired(request, [Item(r, "") for r in rows if not scene.is_loaded(r)])
        return all(conversation.has(item.row.path, entry.fact) for item, entry in pairs)

    def _text(self, pairs: list[Pair]) -> str:
        form = render.xml if self._moment.as_xml else render.markdown
        return form([entry for _, entry in pairs])
