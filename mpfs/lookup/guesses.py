"""The former home of part of `refs`."""

from mpfs.lookup.refs import addressed, named_row, qualified, row_in

__all__ = ["addressed", "named_row", "qualified", "row_in"]
