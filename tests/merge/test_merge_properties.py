"""Laws that hold for any three versions of a fact."""

from hypothesis import given
from hypothesis import strategies as st

from mpfs.merge import lines, three_way
from mpfs.model.fields import essential
from mpfs.store.yaml import writer

WORDS = st.lists(st.sampled_from("abcde"), min_size=1, unique=True)
LINES = st.lists(
    st.sampled_from(["One.", "Two.", "and", "", "- item", "# no comment", "a: b", "=======", "数"]),
    max_size=6,
).map("\n".join)
TEXT = st.builds("Go {}{}".format, LINES | st.text(max_size=8), st.sampled_from(["", "\n"]))
FIELDS = {
    "content": TEXT,
    "summary": TEXT,
    "keywords": WORDS,
    "about": WORDS,
    "always": st.booleans(),
    "applies_to": st.lists(st.sampled_from(["a", "*.b", "!c", "!{d,e}"]), min_size=1, unique=True),
    "before": st.lists(st.sampled_from(["git push", "rm -r", "make"]), min_size=1, unique=True),
    "hold": st.booleans(),
    "confidence": st.sampled_from([0.1, 0.8, 0.9]),
    "importance": st.sampled_from([0.1, 0.5, 0.9]),
    "status": st.sampled_from(["active", "superseded", "expired"]),
    "version": st.integers(1, 4),
    "author": st.sampled_from(["one", "two"]),
    "created": st.sampled_from(["2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"]),
    "verified": st.dictionaries(
        st.sampled_from("abc"), st.sampled_from(["f1", "f2", "f3"]), min_size=1
    ),
    "x-own": st.none() | TEXT | WORDS | st.dictionaries(st.sampled_from("ab"), st.integers(0, 3)),
}
CHANGES = st.fixed_dictionaries({}, optional=FIELDS)


@st.composite
def versions(draw):
    """A base, and two sides that changed, removed and commented on some of its fields."""
    base = draw(CHANGES) | {"content": draw(TEXT)}
    texts = [writer.mapping(base)]
    for side in lines.SIDE_NAMES:
        removed = draw(st.sets(st.sampled_from(sorted(FIELDS)), max_size=2)) - {"content"}
        fields = {n: v for n, v in (base | draw(CHANGES)).items() if n not in removed}
        pieces = [writer.mapping({name: value}) for name, value in fields.items()]
        pieces.insert(draw(st.integers(0, len(pieces))), f"# note of {side}\n")
        texts.append("".join(pieces))
    return draw(st.sampled_from([texts[0], texts[0], ""])), (texts[1], texts[2])


def facts(texts):
    found = [essential(three_way.parsed(text).fields) for text in texts]
    sets = ("keywords", "about", "applies_to", "before")
    return [f | {name: set(f[name]) for name in sets if name in f} for f in found]


@given(versions())
def test_both_outcomes_are_facts_and_keep_every_comment(case):
    for text in three_way.texts(*case).sides:
        assert three_way.parsed(text)
        assert text.count("# note of ours") == text.count("# note of theirs") == 1


@given(versions())
def test_it_does_not_matter_which_side_is_ours(case):
    base, sides = case
    assert (
        facts(three_way.texts(base, sides).sides)
        == facts(three_way.texts(base, sides[::-1]).sides)[::-1]
    )


@given(versions())
def test_markers_give_both_outcomes_back(case):
    result = three_way.texts(*case)
    marked = lines.unmarked(result.text)
    assert marked is None if result.is_clean else marked.sides == result.sides


@given(versions())
def test_a_side_that_only_commented_changes_no_value(case):
    base, (ours, _) = case
    result = three_way.texts(base or ours, (ours, f"# aside\n{base or ours}"))
    assert result.is_clean and facts([result.text]) == facts([ours])


@given(
    st.lists(st.sampled_from(["keep", "change", "drop", "extend"]), min_size=2, max_size=8),
    st.data(),
)
def test_sentences_clash_only_where_both_sides_changed_one(edits, data):
    owners = [data.draw(st.sampled_from(["Ours", "Theirs", "Both"])) for _ in edits]

    def text(*sides):
        lines = []
        for n, (edit, owner) in enumerate(zip(edits, owners, strict=True)):
            by = next((side for side in sides if owner in (side, "Both")), None)
            old, new = f"Line {n}.", f"{by} {n}."
            made = {"keep": [old], "change": [new], "drop": [], "extend": [new, f"More {n}."]}
            lines += [*made[edit if by else "keep"], f"Fixed {n}."]
        return "\n".join(lines)

    sides = text("Ours"), text("Theirs")
    for lean, order in zip(lines.SIDES, (("Ours", "Theirs"), ("Theirs", "Ours")), strict=True):
        assert lines.merge(text(), sides, lean, is_prose=True) == text(*order)


@given(LINES, LINES, LINES)
def test_a_clean_merge_holds_every_new_line_and_invents_none(base, ours, theirs):
    left, right = (lines.merge(base, (ours, theirs), n, is_prose=True) for n in lines.SIDES)
    old, kept, given = (set(text.split("\n")) - {""} for text in (base, left, f"{ours}\n{theirs}"))
    assert kept <= given
    assert left != right or given - old <= kept


@given(st.binary(max_size=30), st.binary(max_size=30), st.binary(max_size=30))
def test_any_bytes_merge_or_get_markers(base, ours, theirs):
    _, result = three_way.files(base, ours, theirs)
    assert result.is_clean or "<<<<<<< ours" in result.text
