"""The former home of `connection.connect`."""

from mpfs.runtime.connection import connect as connect
