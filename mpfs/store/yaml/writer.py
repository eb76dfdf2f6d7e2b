"""The bytes of new and changed fact files."""

import re
from collections.abc import Mapping
from typing import Any

from mpfs.errors import FileError, UsageError
from mpfs.model.fact import Place
from mpfs.model.fields import READERS, Fields, essential
from mpfs.store import factfile
from mpfs.store.factfile import FactFile
from mpfs.store.yaml.scalars import mapping
from mpfs.store.yaml.splice import SCHEMA_LINE, spliced


def schema_reference(place: Place) -> str:
    return "../" * place.path.count("/") + "fact.schema.json"


def new_file(place: Place, fields: Fields) -> bytes:
    """Our own fields are checked already. Others may hold what no file can, so those are read."""
    body = mapping(essential(fields))
    data = f"{SCHEMA_LINE}{schema_reference(place)}\n{body}".encode()
    if not fields.keys() <= READERS.keys():
        try:
            factfile.parse(data, place.path)
        except FileError as error:
            raise UsageError(f"this fact {error.reason}") from None
    return data


def edit(file: FactFile, changes: Mapping[str, Any], path: str) -> bytes:
    """The file with `changes` made. None removes one of our fields."""
    wanted = essential({**file.fields, **changes})
    for plainly in (False, True):
        try:
            text = spliced(file, changes, plainly=plainly)
            data = file.style.mark + text.encode(file.style.encoding)
            if essential(factfile.parse(data, path).fields) == wanted:
                return data
        except FileError as error:
            if error.kind == "limit":
                raise UsageError(f"the changed fact {error.reason}") from None
        except ValueError:  # an entry with no colon, as in `{content: x, pinned}`
            break
    raise FileError("is laid out in a way that mpfs cannot change safely; edit it by hand", path)


def relocated(file: FactFile, place: Place) -> FactFile:
    """The file with its schema comment pointing at the schema from another folder."""
    first = next(iter(file.entries.values())).start
    pattern = re.escape(SCHEMA_LINE) + r"(\.\./)+fact\.schema\.json"
    head = re.sub(pattern, SCHEMA_LINE + schema_reference(place), file.text[:first], count=1)
    text = head + file.text[first:]
    return factfile.parse(file.style.mark + text.encode(file.style.encoding), place.path)
