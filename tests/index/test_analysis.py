"""From text to terms, and from a query's words to dates."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpfs.index import analysis
from mpfs.search.query import named_dates


def terms(text):
    return analysis.terms(text).split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The deploys are running.", ["deploy", "run"]),
        ("We don't touch the team's keys", ["touch", "team", "key"]),
        ("isn’t ready", ["readi"]),
        ("3.11.4", ["3", "11", "4", "3.11.4", "3.11", "11.4"]),
        ("(src/app.py)", ["src", "app", "py", "src/app.py", "src/app", "app.py"]),
        ("MAX_RETRIES", ["max", "retri", "max_retries"]),
        ("parseHTTPBody", ["pars", "http", "bodi", "parsehttpbodi"]),
        ("URLs", ["url"]),
        ("C++ and C#", ["c++", "c#"]),
        ("on-call", ["call", "on-call"]),
        ("Straße Łódź", ["strass", "lodz"]),
        ("ｆｕｌｌ", ["full"]),
        ("备份", ["备份", "备", "份"]),
        ("用Redis缓存", ["用", "redi", "缓存", "缓", "存"]),
        ("हिन्दी", ["हिन्दी"]),
        (">>> ---", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@given(st.text())
def test_terms_do_not_depend_on_how_accents_are_encoded(text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert terms(composed) == terms(decomposed)


def test_the_cache_of_terms_is_bounded(monkeypatch):
    monkeypatch.setattr(analysis, "_CACHED_PIECES", 10)
    analysis._TERMS.clear()
    assert len(terms(" ".join(map(str, range(100))))) == 100
    assert len(analysis._TERMS) <= 10


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("what broke on 8 May, 2023?", {"@05", "@05-08", "@2023"}),
        ("the 3rd of October", {"@10", "@10-03"}),
        ("June 21st", {"@06", "@06-21"}),
        ("since 2026-11-02", {"@2026", "@11", "@11-02"}),
        ("decided in may", {"@05"}),
        ("outages in 2025", {"@2025"}),
        ("may I deploy?", set()),
        ("a budget of 2000 tokens", set()),
    ],
)
def test_dates_in_a_query(query, expected):
    assert set(named_dates(query)) == expected
