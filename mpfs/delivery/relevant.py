"""The facts that no field makes due, but that bear on a prompt, a file or a command.

A prompt may be small talk, so it gets only what clearly answers it. Imported rules that fit it less
well wait until a tool shows that work has begun.
"""

import math
from typing import NamedTuple

from mpfs.delivery.conversation import Conversation
from mpfs.delivery.due import is_order
from mpfs.delivery.moment import Item
from mpfs.delivery.scene import Scene
from mpfs.index import lookup
from mpfs.index.catalog import Row
from mpfs.search import find
from mpfs.search.find import Found
from mpfs.text import outline, wording

_JUDGED = 12
_MOST_QUESTIONS = 4
_ENOUGH = 0.9
_ENOUGH_FOR_A_PATH = 1.1
_SMALL = 300  # facts: few enough to see whether all have been given, before searching them
_ORDER_BONUS = 0.15
_USUAL_CHARS = 150
_PER_TENFOLD_LONGER = 0.25


class Question(NamedTuple):
    kind: str
    text: str


def about_files(scene: Scene) -> list[Item]:
    """Facts anchored to the files in use, the most specific anchor first."""
    found = find.about_first(scene.request, [], scene.files, scene.only)
    return [
        Item(each.row, f"about {', '.join(each.row.fields['about'])}", score=math.inf)
        for each in found
        if "about" in each.row.fields
    ]


def questions(scene: Scene) -> list[Question]:
    asked = [Question("the prompt", scene.moment.prompt)]
    asked += [Question("the path", " ".join(wording.runs(p))) for p in scene.files]
    run = (words for words in scene.commands if words[0] != "cd")
    asked += [Question("the command", " ".join(words[:12])[:200]) for words in run]
    return [each for each in dict.fromkeys(asked) if each.text.strip()][:_MOST_QUESTIONS]


def could_find_news(scene: Scene, conversation: Conversation) -> bool:
    """Whether a search could find a fact that the agent lacks, and that would not come anyway."""
    with_rules = scene.moment.kind == "prompt" or _searches_rules(scene)
    texts = lookup.texts(scene.request.catalog, scene.only, _SMALL + 1, with_rules=with_rules)
    return len(texts) > _SMALL or not all(conversation.has_text(*text) for text in texts)


def _searches_rules(scene: Scene) -> bool:
    """Whether only a search brings the general rules."""
    return scene.request.settings.start_budget != "auto" or not scene.moment.session


def retrieved(scene: Scene, question: Question) -> list[Item]:
    """The facts that bear on a question, the best first."""
    request, is_prompt = scene.request, question.kind == "the prompt"
    found = find.nearest(request, question.text, scene.only)
    items = []
    if is_prompt:
        items = [
            Item(each.row, _why(question, each), score=each.relevance)
            for each in found[: max(request.settings.inject_max_items, _JUDGED)]
            if each.is_relevant and outline.STAMP not in each.row.fields
        ]
    standing_out = [
        item
        for item in _standing_out(question, found)
        if outline.STAMP in item.row.fields or not is_prompt
    ]
    if not standing_out:
        return items
    return sorted(items + standing_out, key=lambda item: -item.score)


def _standing_out(question: Question, found: list[Found]) -> list[Item]:
    """The facts that fit a question better than most do, the best first.

    Words that most facts share, such as the project's name in a path, single out none.
    """
    background = sum(each.relevance for each in found) / (len(found) + 10)
    enough = _ENOUGH_FOR_A_PATH if question.kind == "the path" else _ENOUGH
    items = []
    for each in found:
        score = each.relevance - background + _worth(each.row)
        if score >= enough and (each.is_relevant or outline.STAMP in each.row.fields):
            can_wait = question.kind == "the prompt" and min(each.relevance, score) < 1
            items.append(Item(each.row, _why(question, each), score=score, needs_work=can_wait))
    return sorted(items, key=lambda item: (-item.score, item.row.path))


def _why(question: Question, found: Found) -> str:
    return f"bears on {question.kind} ({found.relevance:.2f})"


def _worth(row: Row) -> float:
    """What a fact's length, wording and importance add to its score. A short order gains most."""
    longer = math.log10(max(len(outline.split(row.fields["content"])[1]) / _USUAL_CHARS, 0.3))
    bonus = _ORDER_BONUS if is_order(row) else 0
    return float(bonus - _PER_TENFOLD_LONGER * longer + row.fields.get("importance", 0.5) - 0.5)
