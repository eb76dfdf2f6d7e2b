"""The former home of `lookup.Filter`."""

from mpfs.index.lookup import Filter as Filter
