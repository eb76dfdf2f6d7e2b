"""The one function behind every hook and `inject`."""

import time

from mpfs.anchors.changes import made_stale
from mpfs.checks.guard import Decision, Guard, Ruling
from mpfs.checks.journal import digest
from mpfs.delivery import entries, relevant, render
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.entries import Pair
from mpfs.delivery.moment import Answer, Delivery, Item, Moment
from mpfs.delivery.scene import Scene
from mpfs.index.lookup import count_live
from mpfs.runtime.request import Request
from mpfs.text import shell

_ATTEMPTS = 8
_MOST_RETRIEVED_WAITING = 24
_SMALL = 300  # facts: few enough to see whether all have been given, before searching them
_ANSWERS: dict[Decision, Answer] = {
    "": "tell",
    "hold": "refuse",
    "block": "refuse",
    "ask": "ask",
    "continue": "continue",
}
_HOLD = (
    "This command was not run, so that the following could be read first. "
    "If it is still the right command, running it again will go through."
)


def deliver(request: Request, moment: Moment) -> Delivery:
    """What the agent is to be told now. Of several hooks at once, only one gets each fact."""
    if not (request.settings.enabled and request.settings.inject):
        return Delivery()
    if moment.kind == "stop":
        return _at_stop(request, moment)
    if moment.kind == "start":
        _owe_start(request, moment)
    request.refresh()
    scene, guard = Scene(request, moment), Guard(request, moment.session)
    ruling = Ruling()
    if moment.can_hold:
        ruling = guard.before(scene.call, can_ask=moment.can_ask)
    elif moment.has_run:
        ruling = guard.after(scene.call)
    turn = _Turn(scene, _of_checks(request, guard, ruling, moment))
    for _ in range(_ATTEMPTS):
        conversation = Conversation(request, moment.session)
        conversation.begin(moment)
        delivery = turn.decide(conversation)
        if moment.deadline is not None and time.time() > moment.deadline:
            return Delivery()
        if conversation.save():
            break
    else:  # a hold that cannot be remembered would refuse the command for ever
        delivery = turn.broken if delivery.answer == "refuse" else delivery
    if delivery.answer == "refuse":
        guard.refused(scene.call, ruling)
    elif moment.can_hold:
        guard.allowed(scene.call, ruling)
    used = (item for item, _ in delivery.given if item.is_due or moment.kind != "start")
    request.usage.touch((item.row.path for item in used), request.now(), hit=False)
    return delivery


def _at_stop(request: Request, moment: Moment) -> Delivery:
    """Any text would make the agent go on, so mere advice waits for the next turn."""
    guard = Guard(request, moment.session)
    delivery = _of_checks(request, guard, guard.stop(moment.call), moment)
    if delivery.text:
        conversation = Conversation(request, moment.session)
        conversation.record(moment, delivery, is_start=False)
        if delivery.answer == "tell":
            conversation.put_off(delivery.text)
        conversation.save()
    return delivery if delivery.answer == "continue" else Delivery()


def _of_checks(request: Request, guard: Guard, ruling: Ruling, moment: Moment) -> Delivery:
    if not ruling.breaches:
        return Delivery()
    from mpfs.delivery import breaches

    text, given = breaches.told(request, guard.book, ruling, moment)
    return Delivery(text, _ANSWERS[ruling.decision], given)


def _owe_start(request: Request, moment: Moment) -> None:
    """Noted before any slow work: if the index is busy or time runs out, the next hook gives it."""
    conversation = Conversation(request, moment.session)
    conversation.begin(moment._replace(call=""))
    conversation.save()


class _Turn:
    """Keeps its searches, since another hook of the conversation may make it decide again."""

    def __init__(self, scene: Scene, broken: Delivery) -> None:
        self._scene, self._request, self._moment = scene, scene.request, scene.moment
        self.broken = broken
        """What the checks have to say, however often the agent has had their facts."""
        self._found: dict[relevant.Question, list[Item]] = {}

    def decide(self, conversation: Conversation) -> Delivery:
        moment = self._moment
        self._scene.loaded = {*moment.loaded, *conversation.loaded}  # some load with a nearby file
        said = _joined(self.broken, self._hold(conversation))
        if said.answer != "tell":
            conversation.record(moment, said, is_start=False)
            return said
        if said.text:
            conversation.record(moment, said, is_start=False)
        if said.text and not moment.can_tell:
            conversation.put_off(said.text)
        elif moment.can_tell and moment.kind != "start":
            said = _joined(Delivery(conversation.take_untold()), said)
        wants_start = moment.kind == "start" or conversation.is_start_owed
        if wants_start and moment.can_tell and not (conversation.is_started or said.text):
            from mpfs.delivery import start

            said = start.opening(self._scene, conversation)
            conversation.record(moment, said, is_start=True)
            if moment.kind == "start":
                return said
        if moment.kind == "start" and not moment.can_tell:
            return Delivery()
        rest = self._next(conversation, self._room(said))
        conversation.record(moment, rest, is_start=False)
        return _joined(said, rest)

    def _room(self, said: Delivery) -> int:
        return self._moment.max_chars - (self._moment.size(said.text) + 1 if said.text else 0)

    def _hold(self, conversation: Conversation) -> Delivery:
        """The facts that refuse this call. Only the same call, tried again, is let through."""
        scene = self._scene
        if not (self._moment.can_hold and conversation.name and self._request.usage.db.is_kept):
            return Delivery()
        holding: dict[str, Item] = {}
        for row, pattern in scene.due_before:
            if row.fields.get("hold"):
                matched = [
                    it for it in scene.commands if shell.matching(row.fields["before"], [it])
                ]
                for words in matched:
                    holding[f"{row.path}#{digest(words.forms[-1])}"] = Item(
                        row, f"holds {pattern}", True
                    )
        holding = {mark: item for mark, item in holding.items() if mark not in conversation.held}
        told = {item.row.n for item, _ in self.broken.given}
        items = [item for item in holding.values() if item.row.n not in told]
        room = self._room(self.broken) - len(_HOLD) - 1
        pairs = entries.paired(self._request, items)
        given = entries.fit_due(pairs, lambda some: self._moment.size(self._text(some)) <= room)
        if not (given or (holding and not items)):
            return Delivery()
        conversation.held += holding
        left = [item for item in items if all(item.row.n != each.row.n for each, _ in given)]
        lead = "" if self.broken.answer == "refuse" else f"{_HOLD}\n"
        return Delivery(f"{lead}{self._text(given)}", "refuse", given, left)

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
        return Delivery(self._text(given), "tell", given, held_back)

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
        due = [Item(row, f"before {it}", True) for row, it in scene.due_before]
        due += [Item(row, f"applies to {it}", True) for row, it in applying.to_files(scene.paths)]
        if moment.has_run and (moment.edits or scene.changed):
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


def _joined(first: Delivery, second: Delivery) -> Delivery:
    """Two answers as one. A refusal outweighs a question to the user."""
    answer = second.answer if second.answer != "tell" else first.answer
    text = "\n".join(filter(None, [first.text, second.text]))
    return Delivery(text, answer, [*first.given, *second.given], second.held_back)
