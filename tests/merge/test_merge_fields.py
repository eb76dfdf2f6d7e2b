"""What two versions of one fact merge into."""

import codecs

import pytest

from mpfs.merge import lines, three_way

C = "content: x\n"
STEPS = "content: |\n  Lint first.\n  Then test.\n  Then ship.\n"


def merged(base, ours, theirs):
    result = three_way.texts(base, (ours, theirs))
    assert result.is_clean, result.text
    return result.text


def values(base, ours, theirs):
    return three_way.parsed(merged(base, ours, theirs)).fields


def choices(base, ours, theirs):
    """The two facts that the markers stand for."""
    result = three_way.texts(base, (ours, theirs))
    assert not result.is_clean, result.text
    return [three_way.parsed(text).fields for text in lines.unmarked(result.text).sides]


@pytest.mark.parametrize(
    ("name", "base", "ours", "theirs", "expected"),
    [
        ("keywords", "a b c", "a c d", "[a, b, e]", ["a", "d", "e"]),
        ("keywords", "a b", "a", "b", None),
        ("about", "[a.py]", "[a.py, b.py]", "[c.py]", ["b.py", "c.py"]),
        ("before", "[git push]", "[git push, rm]", "[git tag]", ["rm", "git tag"]),
        ("applies_to", "[a]", "[a, b]", "[a, c]", ["a", "b", "c"]),
        ("applies_to", "[a, '!x']", "[a, b, '!x']", "[a, c, '!x']", ["a", "b", "c", "!x"]),
        ("applies_to", "[a, '!x']", "[b, a, '!x']", "[a, '!y']", ["b", "a", "!y"]),
        ("always", "false", "true", "yes", True),
        ("hold", "true", "true", "false", False),
        ("seq", "4", "6", "5", 6),
        ("confidence", "0.5", "0.6", "90%", 0.9),
        ("confidence", "0.9", "0.9", "0.3", 0.3),
        ("version", "2", "5", "3", 5),
        ("status", "active", "expired", "superseded", "superseded"),
        ("x-owner", "{a: 1, b: 2}", "{a: 3, b: 2}", "{a: 1, c: 4}", {"a": 3, "c": 4}),
        ("x-note", "a", "a", "~", None),
    ],
)
def test_a_field_that_both_sides_touched(name, base, ours, theirs, expected):
    base, ours, theirs = (f"{name}: {value}\n" for value in (base, ours, theirs))
    assert values(C + base, "content: y\n" + ours, C + theirs).get(name) == expected


@pytest.mark.parametrize(
    "field", ["importance: 0.{}", "key: k{}", "expires: 2030-01-0{}", "source: s{}", "x-n: [{}]"]
)
def test_two_values_for_one_field_are_a_conflict(field):
    base, ours, theirs = (f"{C}{field.format(n)}\n" for n in (1, 2, 3))
    left, right = choices(base, ours, theirs + "keywords: new\n")
    assert left == three_way.parsed(ours + "keywords: new\n").fields
    assert right == three_way.parsed(theirs + "keywords: new\n").fields


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [("[a]", "[a, b]", "[a, '!b/gen']"), ("[a, b, '!x']", "[a, '!x']", "[b, '!x']")],
)
def test_globs_clash_where_their_order_would_decide_or_none_would_include(base, ours, theirs):
    texts = [f"{C}applies_to: {globs}\n" for globs in (base, ours, theirs)]
    assert choices(*texts) == [three_way.parsed(text).fields for text in texts[1:]]


def test_a_delivery_field_that_is_ignored_keeps_its_line():
    text = merged(C, C + "always: on Tuesdays\n", C + "before: git push\nhold: true\n")
    assert "always: on Tuesdays\n" in text and three_way.parsed(text).fields["hold"]


def test_neighbouring_sentences_merge():
    ours, theirs = STEPS.replace("Lint", "Format"), STEPS.replace("test", "build")
    assert merged(STEPS, ours, theirs) == ours.replace("test", "build")


def test_one_sentence_on_two_lines_does_not():
    base = "content: |\n  Deploy on Monday\n  or on Friday.\n"
    choices(base, base.replace("Deploy", "Never deploy"), base.replace("Friday", "Sunday"))


def test_markers_enclose_only_what_clashes():
    ours = STEPS.replace("ship", "tag") + "version: 2\n"
    theirs = STEPS.replace("ship", "wait").replace("Lint", "Format") + "version: 3\n"
    assert three_way.texts(STEPS, (ours, theirs)).text == (
        "content: |\n  Format first.\n  Then test.\n"
        "<<<<<<< ours\n  Then tag.\n=======\n  Then wait.\n>>>>>>> theirs\nversion: 3\n"
    )


def test_two_different_last_lines_are_a_conflict():
    choices(STEPS, STEPS + "  Use port 80.\n", STEPS + "  Use port 90.\n")


def test_a_line_that_both_added_is_there_once():
    ours = STEPS + "  Then rest.\n"
    assert merged(STEPS, ours, ours.replace("Lint", "Format")).count("rest") == 1


def test_comments_order_quotes_and_unknown_fields_stay():
    base = "# top\nx-gone: 1\nContent: 'old'  # why\n\n# terms\nkeywords: a\nx-team: ops\n"
    ours = base.replace("'old'", "'new'").replace("x-gone: 1\n", "").replace(": a", ": a b")
    theirs = base.replace("# why", "# because").replace(": a", ": a c  # more") + "# end\n"
    assert merged(base, ours, theirs) == (
        "# top\nContent: 'new'  # because\n\n# terms\nkeywords: a b c  # more\nx-team: ops\n# end\n"
    )


def test_comments_that_clash_are_both_kept():
    base = "# one\ncontent: 'a # b'  # old\n"
    ours, theirs = (base.replace("one", s).replace("old", f"by {s}") for s in ("left", "right"))
    assert (
        merged(base, ours, theirs) == "# left\n# right\n# by right\ncontent: 'a # b'  # by left\n"
    )


@pytest.mark.parametrize(
    "base", ["{content: x, keywords: a}\n", "---\n  content: x\n  keywords: a\n...\n"]
)
def test_other_layouts(base):
    result = values(base, base.replace("x", "z"), base.replace(": a", ": b"))
    assert result == {"content": "z", "keywords": ["b"]}


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (b"", "utf-8", "\r"),
    ],
)
def test_a_side_that_saved_it_another_way(mark, encoding, newline):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    data, _ = three_way.files(C.encode(), "content: é\n".encode(), saved(C + "keywords: a\n"))
    assert data == saved("content: é\nkeywords: a\n")


def test_the_same_key_added_twice_keeps_its_first_origin():
    first = "key: k\ncontent: Same.\nkeywords: a\nauthor: first\ncreated: 2026-01-01T00:00:00Z\n"
    second = "key: k\ncontent: Same\nkeywords: b\nauthor: second\ncreated: 2026-02-01T00:00:00Z\n"
    for sides in ((first, second), (second, first)):
        result = values("", *sides)
        assert (result["author"], result["created"][:7]) == ("first", "2026-01")
        assert set(result["keywords"]) == {"a", "b"}


def test_the_same_key_with_other_text_keeps_each_text_with_its_summary_and_author():
    ours, theirs = "content: A.\nsummary: a\nauthor: left\n", "content: B.\nauthor: right\n"
    assert choices("", ours, theirs) == [three_way.parsed(text).fields for text in (ours, theirs)]


def test_a_new_summary_survives_a_change_that_does_not_concern_it():
    ours, theirs = STEPS.replace("ship", "tag"), "summary: Lint, then the rest\n" + STEPS
    assert values("summary: Old\n" + STEPS, ours, theirs)["summary"] == "Lint, then the rest"


def test_a_new_summary_of_text_that_is_gone_is_a_conflict():
    base = "content: Staging runs Postgres 15.\n"
    left, right = choices(base, base.replace("15", "16"), "summary: PG 15\n" + base)
    assert left["content"] == right["content"] == "Staging runs Postgres 16."
    assert (left.get("summary"), right["summary"]) == (None, "PG 15")


def test_a_summary_removed_on_purpose_clashes_with_a_new_one():
    choices("summary: a\n" + C, C, "summary: b\n" + C)


def test_verified_follows_each_file_and_is_stale_where_both_confirmed_other_code():
    text = C + "about: [{}]\nverified: {{{}}}\n"
    result = values(
        text.format("a, b, c", "a: a1, b: b1, c: c1"),
        text.format("a, b", "a: a2, b: b2"),
        text.format("a, b, c, d", "a: a1, b: b3, c: c3, d: d3"),
    )
    assert result["verified"] == {"a": "a2", "b": "b1", "d": "d3"}


def test_a_base_with_a_conflict_of_its_own():
    base = "<<<<<<< a\ncontent: one\n=======\ncontent: two\n>>>>>>> b\n"
    choices(base, "content: one\n", "content: two\n")
    assert values(base, "content: one\nkeywords: a\n", "content: one\nkeywords: b\n")


def test_what_is_no_fact_is_merged_as_text():
    base = b"content: rule: caf\xe9\n\n\nlast\n"
    data, result = three_way.files(base, b"first\n" + base, base.replace(b"last", b"end"))
    assert result.is_clean and data == b"first\ncontent: rule: caf\xe9\n\n\nend\n"
    data, result = three_way.files(b"content: a\n", b"content: b: c\n", b"content: d\n")
    assert data == b"<<<<<<< ours\ncontent: b: c\n=======\ncontent: d\n>>>>>>> theirs\n"


def test_thousands_of_repeated_lines_are_one_change():
    base = "content: |\n" + "  Same.\n" * 2000
    ours, theirs = base.replace("Same", "First", 1), base + "  Last.\n"
    assert choices(base, ours, theirs) == [three_way.parsed(text).fields for text in (ours, theirs)]
