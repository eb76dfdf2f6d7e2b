"""The facts that no field makes due, but that bear on a prompt, a file or a command."""

import re

from mpfs.features import search
from mpfs.features.delivery.moment import Item
from mpfs.features.delivery.scene import Scene

_JUDGED = 12
_MOST_QUESTIONS = 4


def about_files(scene: Scene) -> list[Item]:
    """Facts anchored to the files in use, the most specific anchor first."""
    found = search.about_first(scene.request, [], scene.files, scene.only)
    return [Item(each.row, f"about {', '.join(each.row.fields['about'])}") for each in found]


def questions(scene: Scene) -> list[tuple[str, str]]:
    """What there is to search for, and what each is called in an explanation."""
    asked = [("the prompt", scene.moment.prompt)]
    asked += [("the path", " ".join(re.findall(r"[^\W_]+", path))) for path in scene.files]
    asked += [("the command", " ".join(words[:12])[:200]) for words in scene.commands]
    return [(name, text) for name, text in dict.fromkeys(asked) if text.strip()][:_MOST_QUESTIONS]


def retrieved(scene: Scene, name: str, question: str) -> list[Item]:
    request = scene.request
    most = max(request.settings.inject_max_items, _JUDGED)
    found = search.find(request, question, scene.only, most, weigh=True, judge=True)
    return [Item(each.row, f"bears on {name}") for each in found if each.is_relevant]
