"""Fitting items into a limit."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from mpfs.text import budget

SIZES = st.lists(st.integers(1, 50), max_size=25)


@given(SIZES, st.integers(0, 300))
def test_choosing_in_runs_is_as_trying_one_at_a_time(sizes, room):
    chosen, left = [], []
    for size in sizes:
        (chosen if sum(chosen) + size <= room else left).append(size)
    assert budget.choose(sizes, lambda some: sum(some) <= room) == (chosen, left)


@given(SIZES, st.integers(0, 300))
def test_leading_is_the_longest_start_that_fits(sizes, room):
    length = sum(total <= room for total in itertools.accumulate(sizes))
    assert budget.leading(sizes, lambda some: sum(some) <= room) == sizes[:length]
