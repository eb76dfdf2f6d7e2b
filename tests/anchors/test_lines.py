"""Lines are followed by their text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpfs.anchors import parts

BLOB = "0" * 40
CONFIG = "[web]\nport = 80\ntimeout = 30\n\n[db]\nport = 5432\ntimeout = 30\n\n[log]\nlevel = 1\n"


def after(numbers, old, new):
    """The anchor's state once `old` has become `new`, and where verifying would put it."""
    part = parts.select(f"c:{numbers}", BLOB, old)
    followed = parts.follow(part.anchor, part.record, BLOB, new, part.text)
    return parts.state(part.anchor, str(part.record), new), followed and followed.anchor[2:]


@pytest.mark.parametrize(
    ("numbers", "old", "new", "expected"),
    [
        ("6", "[web]", "# one\n# two\n[web]", ("same", "8")),
        ("6", "[db]\nport = 5432\ntimeout = 30", "[pg]\nport = 5432\nwait = 1", ("same", "6")),
        ("6", "port = 5432\n", "a = 1\nport = 5432  \nb = 2\n", ("same", "7")),
        ("6", "5432", "5433", ("modified", "6")),
        ("6", "port = 5432", "host = 'a'\nport = 5433\nuser = 'b'", ("modified", "7")),
        ("6", "[db]\nport = 5432", "# new\n[pg]\nport = 5433", ("modified", "7")),
        ("6", "port = 5432\n", "", ("removed", None)),
        ("6", "port = 5432", "  port = 5432", ("modified", "6")),
        ("5-7", "port = 5432\n", "port = 5432\nuser = 'a'\n", ("modified", "5-8")),
        ("9-10", "level = 1\n", "level = 1\n\n[more]\n", ("same", "9-10")),
        # The same text under two headings.
        ("7", "80\ntimeout = 30", "80\ntimeout = 60", ("same", "7")),
        ("7", "5432\ntimeout = 30", "5432\ntimeout = 60", ("modified", "7")),
        ("7", "5432\ntimeout = 30", "5433\ntimeout = 60", ("modified", "7")),
        ("7", "5432\ntimeout = 30\n", "5432\n", ("removed", None)),
        ("7", "[web]\nport = 80\ntimeout = 30\n\n", "", ("same", "3")),
        ("7", "port = 5432", "port = 5433", ("same", "7")),
        ("3", "timeout = 30\n\n[db]", "timeout = 60\n\n[db]", ("modified", "3")),
    ],
)
def test_edits(numbers, old, new, expected):
    assert old in CONFIG
    assert after(numbers, CONFIG, CONFIG.replace(old, new)) == expected


def test_a_section_that_moves_is_followed():
    web, db, log = CONFIG.strip().split("\n\n")
    moved = "\n\n".join([db, log, web])
    assert after("5-7", CONFIG, moved) == ("same", "1-3")
    assert after("7", CONFIG, moved) == ("same", "3")
    assert after("3", CONFIG, moved) == ("same", "10")


def test_a_new_copy_does_not_hide_a_change():
    changed = CONFIG.replace("5432", "5433") + "[old]\nport = 5432\n"
    assert after("6", CONFIG, changed) == ("modified", "6")


LINES = st.lists(st.sampled_from(["a", "b", "c", "d", "e", "f", "}", ""]), min_size=1, max_size=12)


@given(LINES, st.data())
def test_a_change_to_the_line_alone_is_always_seen_and_new_lines_never_are(lines, data):
    at = data.draw(st.integers(0, len(lines) - 1))
    lines[at] = lines[at] or "a"
    old = "\n".join(lines) + "\n"
    assert after(at + 1, old, "\n".join([*lines[:at], "new", *lines[at + 1 :]]))[0] == "modified"
    for number in range(3):
        lines.insert(data.draw(st.integers(0, len(lines))), f"added {number}")
    assert after(at + 1, old, "\n".join(lines))[0] == "same"


@given(LINES, LINES, st.data())
def test_any_edit_has_an_answer(old, new, data):
    first = data.draw(st.integers(1, len(old)))
    old[first - 1] = "a"
    last = data.draw(st.integers(first, len(old)))
    state, _ = after(f"{first}-{last}", "\n".join(old) + "\n", "\n".join(new) + "\n")
    assert state != "same" or "\n".join(old[first - 1 : last]).strip() in "\n".join(new)
