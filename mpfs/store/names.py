"""File names for facts and agents. The encoding is part of the format: see docs/format.md."""

import base64
import hashlib
import re
import unicodedata

from mpfs.errors import UsageError
from mpfs.model.fields import same_text
from mpfs.text import labels, wording

_SAFE = r"[a-z0-9]+(?:[._-][a-z0-9]+)*"
_DEVICE = r"(?i)(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|conin\$|conout\$|git~1) *(?:\.|$)"
_LEFTOVER = r"_(?:BASE|LOCAL|REMOTE|BACKUP)_\d+\.(?i:ya?ml)$|\.(?i:ya?ml)(?:\.(?:orig|rej)|~.+)$"
_SAFE_CHARS = 64
_SLUG_CHARS = 40
_PATH_CHARS = 160
_SLUG_BYTES = 48
_LEAD_WORDS = 3


def digest(text: str, length: int) -> str:
    raw = hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()
    return base64.b32encode(raw).decode().lower()[:length]


def encode(name: str) -> str:
    """A key's or agent's file name: itself if it is safe everywhere, else hashed.

    No safe name holds `--`, so none collides.
    """
    return name if _is_safe(name) else hashed(name)


def hashed(name: str) -> str:
    return f"{_ascii_slug(name) or 'key'}--{digest(name, 10)}"


def from_pointer(pointer: str, identity: str, suffix_length: int, folder: str | None = None) -> str:
    """A keyless fact's name. In `folder`, it starts with what the folder leaves out of the topic.

    Otherwise a rule listed under "Never" would have a name that orders what it forbids.
    """
    topic, label = labels.split_pointer(pointer)
    lead = "" if folder is None else _unsaid(topic, folder)
    stem = "-".join(filter(None, (lead, _stem(label))))
    return f"{stem or 'fact'}-{digest(identity, suffix_length)}"


def _unsaid(topic: str, folder: str) -> str:
    """The step of a topic that matters most of those that `folder` leaves out, as a name."""
    said = set(re.split("[/-]", folder))
    unsaid = ""
    for step in filter(None, topic.split("/")):
        words = _stem(step).split("-")
        missing = [word for word in words if word not in said]
        if any(map(wording.negations, missing)):
            return _stem(step)
        if 2 * len(missing) > len(words) and words[:2] != ["only", "in"]:  # `applies_to` says that
            unsaid = "-".join(words[-_LEAD_WORDS:])
    return unsaid


def namespace_of_pointer(pointer: str) -> str:
    topic = labels.split_pointer(pointer)[0]
    folders = [namespace(slug) for part in topic.split("/") if (slug := _stem(part))]
    while len("/".join(folders).encode()) > _PATH_CHARS:
        folders.pop()
    return "/".join(folders)


def namespace(given: str) -> str:
    """A namespace as folders: `Deploy/Blue Green` is `deploy/blue-green`, and `배포` stays."""
    in_ascii = ascii_namespace(given)
    result = "/".join(_readable_folder(part) or _folder(part) for part in _parts(given))
    return result if len(result.encode()) <= _PATH_CHARS else in_ascii


def ascii_namespace(given: str) -> str:
    """As `namespace`, with other scripts hashed. Release 1.0 put facts there."""
    result = "/".join(map(_folder, _parts(given)))
    if len(result) > _PATH_CHARS:
        raise UsageError(f"namespace is longer than {_PATH_CHARS} characters; shorten it")
    return result


def spellings(given: str) -> tuple[str, ...]:
    """Every folder, in lower case, that the namespace `given` may mean."""
    return tuple(dict.fromkeys((namespace(given), given.lower(), ascii_namespace(given))))


def _parts(given: str) -> list[str]:
    parts = [part.strip() for part in given.replace("\\", "/").split("/")]
    if any(part.startswith(".") for part in parts) or re.match(r"[/\\]\w|\w:", given):
        raise UsageError(f"namespace {given!r} must be plain folder names, such as deploy/canary")
    return [part for part in parts if part]


def checked_id(given: str) -> str:
    """An id that someone chose, if it can be a path on every system."""
    for part in given.split("/"):
        unsafe = re.search(r'[<>:"|?*\\]|^[. ]|[. ]$', part) or re.match(_DEVICE, part)
        if unsafe or not part or not part.isprintable() or is_leftover(part + ".yaml"):
            raise UsageError(
                f"{given!r} cannot be a fact's id; use letters, digits and hyphens, "
                "with / between folders, such as deploy/canary"
            )
    if len(given.encode()) > _PATH_CHARS + _SAFE_CHARS:
        raise UsageError(f"the id {given[:30]!r}… is too long for a file name; shorten it")
    return given


def is_leftover(file_name: str) -> bool:
    """Whether a merge tool left this file behind."""
    return re.search(_LEFTOVER, file_name) is not None


def _folder(part: str) -> str:
    """One part of a namespace, in ASCII.

    Letter case, accents and spacing do not tell namespaces apart. `C++` and `C#` do differ.
    """
    name = unicodedata.normalize("NFC", part.lower())
    if _is_safe(name) or re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*--[a-z2-7]{10}", name):
        return name
    slug = labels.slug(name)
    return slug if _is_safe(slug) and re.fullmatch(r"[\w\s-]+", name) else hashed(name)


def _readable_folder(part: str) -> str:
    """Words of another script, joined by hyphens; empty for anything else."""
    name = _readable(part[: _PATH_CHARS + 1])
    is_words = all(wording.is_letter(each) or each in " \u3000\u200c_-" for each in part)
    return name if is_words and not name.isascii() and len(name) <= _SAFE_CHARS else ""


def _readable(text: str) -> str:
    """As `labels.slug`, but only Latin letters lose their accents: `й` is not `и`."""
    text = unicodedata.normalize("NFKD", re.sub("['’]", "", text)).lower()
    text = unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", text))
    return "-".join(wording.runs(text))


def _stem(text: str) -> str:
    slug = _readable(text.replace(wording.NO_SIGN.strip(), " wrong "))
    short = slug[:_SLUG_CHARS].encode()[:_SLUG_BYTES].decode(errors="ignore")
    is_mid_word = slug[len(short) :][:1] not in ("", "-") and "-" in short[_SLUG_CHARS // 2 :]
    return short.rpartition("-")[0] if is_mid_word else short.rstrip("-")


def _is_safe(name: str) -> bool:
    return bool(
        len(name) <= _SAFE_CHARS and re.fullmatch(_SAFE, name) and not re.match(_DEVICE, name)
    )


def _ascii_slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", labels.slug(text)))[:_SLUG_CHARS].rstrip("-")


def text_hash(content: str) -> int:
    """A number that is equal for two contents that say the same, as `same_text` judges."""
    digest = hashlib.blake2b(same_text(content).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)
