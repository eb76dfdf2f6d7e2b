"""The former home of two functions of `write`."""

from mpfs.facts.write import check_key_is_free, derived

__all__ = ["check_key_is_free", "derived"]
