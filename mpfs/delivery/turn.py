"""The one function behind every hook and `inject`."""

import time

from mpfs.checks.guard import Decision, Guard, Ruling
from mpfs.delivery import blocks, due, fixes, refusals, relevant
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.moment import Answer, Delivery, Item, Moment
from mpfs.delivery.scene import Scene
from mpfs.index.catalog import BusyError
from mpfs.runtime.request import Request

BUSY = "the index is being built; memory will be there shortly"
_ATTEMPTS = 8
_MOST_RETRIEVED_WAITING = 24
_ANSWERS: dict[Decision, Answer] = {
    "": "tell",
    "hold": "refuse",
    "block": "refuse",
    "ask": "ask",
    "continue": "continue",
}
_KNOWN_ERROR = "This error has been met before."


def deliver(request: Request, moment: Moment) -> Delivery:
    """What the agent is to be told now. Of several hooks at once, only one gets each fact."""
    if not (request.settings.enabled and request.settings.inject):
        return Delivery()
    if moment.kind == "stop":
        return _at_stop(request, moment)
    if moment.kind == "start":
        _owe(request, moment)
    try:
        return _deliver(request, moment)
    except BusyError:
        if moment.files:
            _owe(request, moment)
        raise


def _deliver(request: Request, moment: Moment) -> Delivery:
    request.refresh()
    conversation = Conversation(request, moment.session)
    scene, guard = Scene(request, moment, conversation), Guard(request, moment.session)
    ruling = Ruling()
    if moment.can_hold:
        ruling = guard.before(scene.call, can_ask=moment.can_ask)
    elif moment.has_run:
        ruling = guard.after(scene.call)
    is_told = _was_just_refused(ruling, conversation)
    turn = _Turn(scene, Delivery() if is_told else _of_checks(request, guard, ruling, moment))
    for _ in range(_ATTEMPTS):
        conversation.begin(moment)
        delivery = turn.decide(conversation)
        events = _events(
            conversation, ruling, delivery, scene.files if moment.edits else [""], moment
        )
        if moment.deadline is not None and time.time() > moment.deadline:
            return Delivery()
        if conversation.save():
            break
        conversation = Conversation(request, moment.session)
    else:  # a hold that cannot be remembered would refuse the call for ever
        delivery = turn.broken if delivery.answer == "refuse" else delivery
    if delivery.answer == "refuse":
        guard.refused(scene.call, ruling)
    elif moment.can_hold:
        guard.allowed(scene.call, ruling)
    used = (item for item, _ in delivery.given if item.is_due or moment.kind != "start")
    request.usage.touch((item.row.path for item in used), request.now(), hit=False)
    request.usage.tally(events)
    return delivery


def _was_just_refused(ruling: Ruling, conversation: Conversation) -> bool:
    """Whether this is the second try of a call, whose refusal named all that it breaks."""
    is_retry = ruling.is_overridden and not ruling.decision
    return is_retry and all(it.rule.path in conversation.unmended for it in ruling.breaches)


def _events(
    conversation: Conversation,
    ruling: Ruling,
    delivery: Delivery,
    places: list[str],
    moment: Moment,
) -> list[tuple[str, str]]:
    """What this moment adds to the report. The next good call in its place mends a breach."""
    broken = {breach.rule.path: breach.path for breach in ruling.breaches}
    met = [(breach.rule.path, breach.path) for breach in ruling.breaches]
    if moment.kind == "stop":  # it finds again what a call's own hook has counted
        met = [it for it in met if it[1] not in conversation.counted.get(it[0], ())]
    else:
        conversation.count(met)
    events = [(path, "overridden" if ruling.is_overridden else "breached") for path in dict(met)]
    if ruling.is_overridden:
        conversation.note_override(moment, broken)
    events += [(item.row.path, "given") for item, _ in delivery.given]
    events += [(item.row.path, "answered") for item, _ in delivery.given if item.why == fixes.KNOWN]
    is_made = moment.can_hold and delivery.answer == "tell" and bool(moment.edits or moment.command)
    for path, place in list(conversation.unmended.items()):
        if is_made and place in places:
            del conversation.unmended[path]
            if path not in broken:
                events.append((path, "mended"))
                conversation.counted.get(path, {}).pop(place, None)
    conversation.unmended |= {} if ruling.is_overridden else broken
    return events


def _at_stop(request: Request, moment: Moment) -> Delivery:
    """Any text would make the agent go on, so mere advice waits for the next turn."""
    guard = Guard(request, moment.session)
    ruling = guard.stop(moment.call)
    delivery = _of_checks(request, guard, ruling, moment)
    if delivery.text:
        conversation = Conversation(request, moment.session)
        conversation.record(moment, delivery, is_start=False)
        if delivery.answer == "tell":
            conversation.put_off(delivery.text)
        request.usage.tally(_events(conversation, ruling, delivery, [], moment))
        conversation.save()
    return delivery if delivery.answer == "continue" else Delivery()


def _of_checks(request: Request, guard: Guard, ruling: Ruling, moment: Moment) -> Delivery:
    if not ruling.breaches:
        return Delivery()
    from mpfs.delivery import breaches

    text, given = breaches.told(request, guard.book, ruling, moment)
    return Delivery(text, _ANSWERS[ruling.decision], given)


def _owe(request: Request, moment: Moment) -> None:
    """Have the next hook give this moment's start, or its files' rules, if this one cannot."""
    for _ in range(_ATTEMPTS):
        conversation = Conversation(request, moment.session)
        conversation.begin(moment._replace(call=""))
        conversation.owed_files += moment.files
        if conversation.save():
            return


class _Turn:
    """Keeps its searches, since another hook of the conversation may make it decide again."""

    def __init__(self, scene: Scene, broken: Delivery) -> None:
        self._scene, self._request, self._moment = scene, scene.request, scene.moment
        self.broken = broken
        """What the checks have to say, however often the agent has had their facts."""
        self._due = due.now(scene) if scene.moment.kind != "start" else []
        self._outcome = fixes.Aftermath(scene)
        self._found: dict[relevant.Question, list[Item]] = {}

    def decide(self, conversation: Conversation) -> Delivery:
        scene, moment = self._scene, self._moment
        conversation.works_in(scene)
        waiting = self._waiting(conversation)
        said = blocks.joined(
            self.broken, refusals.of_holds(scene, conversation, self._due, self.broken)
        )
        needed = [*self._due, *(item for item in waiting if item.why == due.GENERAL)]
        said = blocks.joined(said, refusals.of_edit(scene, conversation, needed, said))
        said = blocks.joined(said, self._of_outcome(conversation))
        if said.text or said.answer != "tell":
            conversation.record(moment, said, is_start=False)
        if said.answer != "tell":
            conversation.wait(conversation.lacking(scene, [*self._due, *waiting]))
            return said
        if not moment.can_tell:
            conversation.put_off(said.text)
            said = Delivery()
        elif moment.kind != "start":
            untold = conversation.take_untold(
                lambda it: moment.size(it) <= blocks.room_after(moment, said)
            )
            said = blocks.joined(Delivery(untold), said)
        wants_start = moment.kind == "start" or conversation.is_start_owed
        if wants_start and moment.can_tell and not (conversation.is_started or said.text):
            from mpfs.delivery import start

            said = start.opening(scene, conversation)
            conversation.record(moment, said, is_start=True)
            waiting += said.held_back
        if moment.kind == "start" and (said.text or not moment.can_tell):
            conversation.wait(waiting)
            return said
        rest = self._next(conversation, waiting, blocks.room_after(moment, said))
        conversation.record(moment, rest, is_start=False)
        conversation.wait(rest.held_back)
        return blocks.joined(said, rest)

    def _waiting(self, conversation: Conversation) -> list[Item]:
        """What earlier moments had no room for. The first tool of a task adds the general rules."""
        scene, moment = self._scene, self._moment
        items = conversation.take_waiting(scene)
        if moment.kind == "start":
            items += due.always(scene)
        is_work = moment.kind == "tool" and conversation.name
        if is_work and conversation.is_new_question(
            ("general", scene.only.audiences, scene.version)
        ):
            items += due.general(scene)
        return items

    def _of_outcome(self, conversation: Conversation) -> Delivery:
        """The fix for a known error, or else the request to store one."""
        moment, outcome = self._moment, self._outcome
        if moment.has_run and conversation.failing:
            fixes.forget_mended(self._scene, conversation)
        is_ended = moment.has_run and moment.command and conversation.name
        request = outcome.learn(conversation) if is_ended else ""
        if not (moment.output and outcome.known):
            return Delivery(request)
        lead = "" if moment.as_xml else f"{_KNOWN_ERROR}\n"
        return blocks.after(self.broken, lead, self._scene, conversation, outcome.known)

    def _next(self, conversation: Conversation, waiting: list[Item], room: int) -> Delivery:
        """What is due, and the best of what was retrieved. The rest is held back."""
        scene, moment, settings = self._scene, self._moment, self._request.settings
        is_repeat = conversation.is_repeat()
        is_working = moment.kind == "tool" and not is_repeat
        if moment.edits and moment.may_be_a_subagent and moment.can_tell:
            conversation.doubt([item.row.path for item in self._due])
        found = [] if is_repeat else self._retrieved(conversation)
        earlier = [item for item in waiting if not item.is_due]
        if is_working:
            found = sorted(found + earlier, key=lambda item: -item.score)
        elif is_repeat or not found:  # a new subject replaces what the last one left over
            found += [item._replace(needs_work=True) for item in earlier]
        still_due = sorted((it for it in waiting if it.is_due), key=lambda it: -int(it.score))
        if not (is_working or is_repeat):  # small talk gets nothing
            still_due = [it._replace(needs_work=it.why == due.GENERAL) for it in still_due]
        wanted = [*self._due, *still_due, *(it for it in found if scene.may_retrieve(it.row))]
        wanted.sort(key=lambda it: (not it.is_due, bool(self._request.agent_behind(it.row))))
        items = conversation.lacking(scene, wanted)
        ready = [item for item in items if moment.can_tell and (is_working or not item.needs_work)]
        ready = ready[: sum(item.is_due for item in ready) + settings.inject_max_items]
        room = min(room, settings.inject_max_chars or room)
        text, given = blocks.fitted(scene, conversation, ready, room)
        taken = {item.row.n for item, _ in given}
        left = [item for item in items if item.row.n not in taken]
        held_back = left[: sum(item.is_due for item in left) + _MOST_RETRIEVED_WAITING]
        return Delivery(text, "tell", given, held_back)

    def _retrieved(self, conversation: Conversation) -> list[Item]:
        scene = self._scene
        found = [*self._outcome.likely, *(relevant.about_files(scene) if scene.files else ())]
        questions = relevant.questions(scene) if self._request.settings.inject_max_items else []
        if self._moment.kind != "prompt":
            questions = [
                it for it in questions if conversation.is_new_question((it, scene.version))
            ]
        if not (questions and relevant.could_find_news(scene, conversation)):
            return found
        try:
            for question in questions:
                if question not in self._found:
                    self._found[question] = relevant.retrieved(scene, question)
                found += self._found[question]
        except BusyError:  # checks, and what is due, need no search
            self._request.warn(BUSY)
        return found
