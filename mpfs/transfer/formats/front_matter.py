"""What a rule file declares of all its rules: by its place, and in each client's front matter."""

import re
from typing import Any, NamedTuple

from mpfs.errors import FileError
from mpfs.text import globs, outline
from mpfs.text.display import clip
from mpfs.transfer.formats.markdown import LABEL_CHARS

GLOB_NAMES = ("globs", "paths", "applyto", "filematchpattern")
STATUS_NAMES = (
    "status",
    "statut",
    "estado",
    "stato",
    "статус",
    "状态",
    "状態",
    "ステータス",
    "상태",
)
_ALWAYS = {"alwaysapply": "true", "trigger": "always_on", "inclusion": "always"}
_MODES = {
    "manual": "manual",
    "model_decision": "optional",
    "agent_requested": "optional",
    "auto": "optional",
}
_EVERY_FILE = ("*", "**", "**/*", "**/*.*", "*.*")
_RETIRED = (
    r"(?i)^\W*(?:\d[\d-]+\W*)?(?:super[sc]eded|deprecated|rejected|obsol[eè]t|replaced|withdrawn"
    r"|retired|abandoned|ersetzt|abgelehnt|veraltet|remplacé|reemplazad|rechazad|廃止|却下|置き?換え"
    r"|已?废弃|已?被?取代|폐기|대체)|(?:super[sc]eded|replaced) by"
    r"|[.→] \W*(?:deprecated|super[sc]eded)\W*$"
)
_IN_PART = r"(?i)\bpart(?:ly|ial|ially)?\b"


class Declaration(NamedTuple):
    """What holds for a whole file: `steps` start each rule's trail, and `fields` are set on it."""

    steps: list[str]
    fields: dict[str, Any]


def declared(front: dict[str, Any], source: str, folder: str) -> Declaration:
    """Read what a file declares. `folder` is the one to which its place confines it, if any."""
    globs = _globs(next((front[name] for name in GLOB_NAMES if front.get(name)), []))
    is_always = any(str(front.get(name)).lower() == value for name, value in _ALWAYS.items())
    if globs and all(glob in _EVERY_FILE for glob in globs):
        globs, is_always = [], True
    steps: list[str] = []
    fields: dict[str, Any] = {}
    if mode := _mode(front, source, is_attached=bool(globs) or is_always):
        fields[outline.STAMP], is_always = mode, False
    if folder:
        escaped = re.sub(r"[][*?{}]", r"\\\g<0>", folder)
        globs = [_within(escaped, glob) for glob in (globs if globs and not is_always else ["**"])]
    elif is_always:
        fields["always"] = True
    if globs:
        fields["applies_to"] = globs
        steps += [] if "always" in fields else [outline.only_in(globs)]
    if status := status_of(front):
        steps.append(f"Status: {status}")
        fields |= {"status": "superseded"} if is_retired(status) else {}
    if description := " ".join(str(front.get("description") or "").split()):
        steps.append(clip(description, LABEL_CHARS))
    return Declaration(steps, fields)


def status_of(front: dict[str, Any]) -> str:
    given = next((front[name] for name in STATUS_NAMES if front.get(name)), "")
    successor = (
        front.get("superseded_by") or front.get("superseded-by") or front.get("supersededby")
    )
    if successor and not is_retired(str(given)):
        given = f"superseded by {successor}"
    return clip(" ".join(str(given).split()), 120)


def is_retired(status: str) -> bool:
    """Whether a status says that a decision no longer holds. `Accepted. Supersedes 3` does not."""
    return bool(re.search(_RETIRED, status) and not re.search(_IN_PART, status))


def _mode(front: dict[str, Any], source: str, *, is_attached: bool) -> str:
    """`manual` for a file that its client reads only on request, `optional` if its model picks."""
    if re.search(r"(?:coding|cloud)-agent", str(front.get("excludeagent"))):
        return "manual"
    said = (str(front.get(name)).lower() for name in ("trigger", "inclusion", "type"))
    if mode := next((_MODES[each] for each in said if each in _MODES), ""):
        return mode
    is_cursors = "alwaysapply" in front or source.endswith(".mdc")
    if is_attached or not (is_cursors or source.endswith(".instructions.md")):
        return ""
    if front.get("description"):
        return "optional"
    # Cursor's editor saves a manual rule with both left blank. An empty list is a person's slip.
    return "manual" if "alwaysapply" in front and front.get("globs") != [] else ""


def _within(folder: str, glob: str) -> str:
    sign, glob = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if glob.startswith(f"{folder}/"):
        return sign + glob
    is_anchored = "/" in glob.rstrip("/") or glob == "**"
    return f"{sign}{folder}/{'' if is_anchored else '**/'}{glob.lstrip('/')}"


def _globs(given: object) -> list[str]:
    """The globs in a list, or in one text with commas, which within braces separate nothing."""
    text = ",".join(map(str, given)) if isinstance(given, list) else str(given).strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    found = (re.sub(r"^(!?)\./", r"\1/", glob.strip(" \"'")) for glob in globs.split(text))
    listed = [re.sub(r", +", ",", glob) for glob in dict.fromkeys(found) if glob]
    listed = [re.sub(r"\\(?=[\w*])", "/", glob) for glob in listed]  # as typed on Windows
    if listed and all(glob[0] == "!" for glob in listed):
        listed.insert(0, "**")
    if fault := globs.fault(listed):
        raise FileError(f"its front matter {fault}", line=1)
    return listed
