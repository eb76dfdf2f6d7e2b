"""What the catalog and the local databases share of SQLite."""

import sqlite3
import time


def error_name(error: BaseException) -> str:
    return str(getattr(error, "sqlite_errorname", "")).removeprefix("SQLITE_")


def is_busy(error: BaseException) -> bool:
    return error_name(error).startswith(("BUSY", "LOCKED", "PROTOCOL"))


def use_log(db: sqlite3.Connection, patience: float) -> None:
    """Turn on write-ahead logging. SQLite does not wait for the lock that this takes."""
    deadline = time.monotonic() + patience
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
