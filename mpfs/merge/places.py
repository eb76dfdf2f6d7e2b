"""The former home of a class of `conflicts`."""

from mpfs.merge.conflicts import Unmerged

__all__ = ["Unmerged"]
