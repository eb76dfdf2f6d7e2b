"""Splitting text into words, stems and sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpfs.text import wording


def test_words_of_any_script():
    assert wording.words("MAX_RETRIES: Größe, हिन्दी") == ["max", "retries", "größe", "हिन्दी"]


def test_a_name_and_its_prose_have_the_same_stems():
    assert wording.stems("maxRetries") == wording.stems("the max of a retry") == {"max", "retri"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pin 3.11, e.g. in CI. then ship! Why?", ["Pin 3.11, e.g. in CI.", "then ship!", "Why?"]),
        (
            "A wrapped\nline\n\nRules:\n- one\n- two",
            ["A wrapped\nline", "Rules:", "- one", "- two"],
        ),
        ("Steps:\n1. Build it\n2. Ship it", ["Steps:", "1. Build it", "2. Ship it"]),
        ("先备份。再部署。", ["先备份。", "再部署。"]),
        ("", []),
    ],
)
def test_sentences(text, expected):
    assert [sentence.strip() for sentence in wording.sentences(text)] == expected


@given(st.text("aB1.!。 \n-#"))
def test_sentences_lose_nothing(text):
    assert "".join(wording.sentences(text)) == text
