"""How facts are used on this machine, and what each conversation has been given.

This is state, not cache: `reindex` keeps it. Losing it only restarts the clocks.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from typing import Any

from mpfs.model.fact import Seen
from mpfs.model.fields import is_active
from mpfs.model.lifetime import Use
from mpfs.state.localdb import LocalDb
from mpfs.text.dates import DAY

_SCHEMA = """
CREATE TABLE IF NOT EXISTS usage (
    path TEXT PRIMARY KEY, hits INTEGER DEFAULT 0, recalled REAL, used REAL,
    level INTEGER DEFAULT 0, digest INTEGER, mortal INTEGER DEFAULT 0, ttl_days INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS usage_by_age ON usage (ttl_days, used) WHERE mortal;
CREATE TABLE IF NOT EXISTS sessions (
    agent TEXT, name TEXT, used REAL, state TEXT, PRIMARY KEY (agent, name)
);
CREATE TABLE IF NOT EXISTS tallies (
    path TEXT, event TEXT, times INTEGER, PRIMARY KEY (path, event)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures (
    fingerprint TEXT, session TEXT, job TEXT, at REAL, PRIMARY KEY (fingerprint, session)
);
CREATE TABLE IF NOT EXISTS events (name TEXT PRIMARY KEY, at REAL)
"""
_SESSION_DAYS = 14
_MOST_FAILURES = 5_000


class Usage:
    def __init__(self, owner: str | None, notify: Callable[[str], None]) -> None:
        self.db = LocalDb(owner, "usage", _SCHEMA, notify)

    @property
    def common(self) -> LocalDb:
        """Where conversations are kept, with their tallies and failures."""
        return self.db

    def of(self, paths: Iterable[str] | None = None) -> dict[str, Use]:
        sql, values = "SELECT path, hits, recalled, used, level FROM usage", []
        if paths is not None:
            sql += " WHERE path IN (SELECT value FROM json_each(?))"
            values = [json.dumps([*paths])]
        return {path: Use(*use) for path, *use in self.db.query(sql, values)}

    def saw(self, facts: list[Seen], now: float) -> None:
        """Start a private fact's clock when it is first seen, and again whenever it changes."""
        self.db.write(
            """INSERT INTO usage (path, used, digest, mortal, ttl_days) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET used = excluded.used, digest = excluded.digest,
                mortal = excluded.mortal, ttl_days = excluded.ttl_days
            WHERE digest IS NOT excluded.digest""",
            (
                (place.path, now, zlib.crc32(data), _is_mortal(fields), fields.get("ttl_days"))
                for place, data, fields in facts
                if not place.committed
            ),
        )

    def touch(self, paths: Iterable[str], now: float, *, hit: bool) -> None:
        self.db.write(
            """INSERT INTO usage (path, used, hits, recalled) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET used = excluded.used, hits = hits + excluded.hits,
                recalled = coalesce(excluded.recalled, recalled)""",
            ((path, now, int(hit), now if hit else None) for path in paths),
        )

    def idle(self, now: float, default_days: int) -> list[str]:
        """Private facts unused for their whole TTL. Frequent recall may keep some alive."""
        sql = """SELECT path FROM usage WHERE mortal AND ttl_days IS NULL AND used <= ?
            UNION ALL SELECT path FROM usage WHERE mortal AND ttl_days > 0
                AND used + ttl_days * ? <= ?"""
        return [path for (path,) in self.db.query(sql, (now - default_days * DAY, DAY, now))]

    def unclocked(self, paths: Iterable[str]) -> list[str]:
        clocked = {
            path for (path,) in self.db.query("SELECT path FROM usage WHERE digest NOT NULL")
        }
        return [path for path in paths if path not in clocked]

    def set_level(self, paths: Iterable[str], level: int) -> None:
        sql = """INSERT INTO usage (path, level) VALUES (?, ?)
            ON CONFLICT DO UPDATE SET level = excluded.level"""
        self.db.write(sql, ((path, level) for path in paths))

    def moved(self, old: str, new: str | None) -> None:
        if new:
            self.db.write(
                """INSERT INTO usage (path, hits, recalled, used, level)
                SELECT ?, hits, recalled, used, level FROM usage WHERE path = ?
                ON CONFLICT DO UPDATE SET hits = excluded.hits, recalled = excluded.recalled,
                    level = excluded.level""",
                [(new, old)],
            )
        self.db.write("DELETE FROM usage WHERE path = ?", [(old,)])
        self.move_tallies(old, new)

    def move_tallies(self, old: str, new: str | None) -> None:
        if new:
            self.common.write("UPDATE OR REPLACE tallies SET path = ? WHERE path = ?", [(new, old)])
        self.common.write("DELETE FROM tallies WHERE path = ?", [(old,)])

    def session(self, agent: str, name: str) -> dict[str, Any]:
        return session_state(self.session_text(agent, name))

    def session_text(self, agent: str, name: str) -> str | None:
        sql = "SELECT state FROM sessions WHERE agent = ? AND name = ?"
        return next((state for (state,) in self.common.query(sql, (agent, name))), None)

    def swap_session(self, agent: str, name: str, old: str | None, new: str, now: float) -> bool:
        """Store a session's state, unless it is no longer `old` or the database is held."""
        sql = """INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET used = excluded.used, state = excluded.state WHERE state IS ? RETURNING 1"""
        return bool(self.common.query(sql, (agent, name, now, new, old)))

    def conversations(self, agent: str) -> list[str]:
        """The sessions that delivery has seen, the latest first."""
        sql = """SELECT name FROM sessions WHERE agent = ? AND instr(state, '"log"')"""
        return [name for (name,) in self.common.query(f"{sql} ORDER BY used DESC", (agent,))]

    def latest_session(self, agent: str, since: float) -> str | None:
        sql = (
            "SELECT name FROM sessions WHERE agent = ? AND used > ? ORDER BY used DESC, rowid DESC"
        )
        return next((name for (name,) in self.common.query(f"{sql} LIMIT 1", (agent, since))), None)

    def save_session(
        self, agent: str, name: str, state: dict[str, Any], now: float, *, keep_others: bool = True
    ) -> None:
        """Set these parts of a session's state. With `keep_others`, delivery's parts stay."""
        sql = """INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            used = excluded.used, state = CASE WHEN ? AND json_valid(state)
                THEN json_patch(json_patch(state, ?), excluded.state) ELSE excluded.state END"""
        cleared = json.dumps(dict.fromkeys(state))
        self.common.write(sql, [(agent, name, now, json.dumps(state), keep_others, cleared)])

    def collect_sessions(self, now: float, *, dry_run: bool) -> int:
        before = (now - _SESSION_DAYS * DAY,)
        old = self.common.query("SELECT 1 FROM sessions WHERE used < ?", before)
        if old and not dry_run:
            self.common.write("DELETE FROM sessions WHERE used < ?", [before])
        return len(old)

    def tally(self, events: Iterable[tuple[str, str]]) -> None:
        """Count once more that something, such as `given`, has happened to the fact at a path."""
        sql = "INSERT INTO tallies VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
        self.common.write(sql, events)

    def tallies(self) -> dict[tuple[str, str], int]:
        found = self.common.query("SELECT path, event, times FROM tallies")
        return {(path, event): times for path, event, times in found}

    def recurring_failures(self) -> list[tuple[str, int, str, str, float]]:
        """Each fingerprint, how many conversations met it, and the last job, session and time."""
        return self.common.query(
            """SELECT fingerprint, count(*) AS met, job, session, max(at) FROM failures
            GROUP BY fingerprint HAVING met > 1 ORDER BY met DESC, job"""
        )

    def met_failure(self, fingerprint: str, session: str, job: str, now: float) -> None:
        """Only the latest few thousand are kept."""
        self.common.write(
            "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?)", [(fingerprint, session, job, now)]
        )
        oldest = "(SELECT max(rowid) FROM failures) - ?"
        self.common.write(f"DELETE FROM failures WHERE rowid <= {oldest}", [(_MOST_FAILURES,)])

    def has_recurred(self, fingerprint: str, session: str) -> bool:
        sql = "SELECT 1 FROM failures WHERE fingerprint = ? AND session != ?"
        return bool(self.common.query(sql, (fingerprint, session)))

    def first(self, event: str, now: float) -> float:
        """When `event` first happened here; `now` if this is the first time."""
        if found := self.db.query("SELECT at FROM events WHERE name = ?", (event,)):
            return float(found[0][0])
        self.db.write("INSERT OR IGNORE INTO events VALUES (?, ?)", [(event, now)])
        return now

    def is_news(self, event: str) -> bool:
        """True once for each event."""
        is_new = not self.db.query("SELECT 1 FROM events WHERE name = ?", (event,))
        if is_new:
            self.db.write("INSERT OR IGNORE INTO events VALUES (?, 0)", [(event,)])
        return is_new


def session_state(text: str | None) -> dict[str, Any]:
    """A session's stored state. It is empty if there is none, or it is damaged."""
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {}


def _is_mortal(fields: dict[str, Any]) -> bool:
    return is_active(fields) and not fields.get("pinned")
