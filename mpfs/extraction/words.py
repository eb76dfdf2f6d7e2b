"""The words of a statement, as capture reads them."""

from mpfs.claims.clauses import sentences
from mpfs.claims.words import Statement

__all__ = ["Statement", "sentences"]
