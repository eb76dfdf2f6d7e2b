"""The text that takes a user's agent through the rules that have no checks, a batch at a time."""

import shlex

from mpfs.index.catalog import Row
from mpfs.lookup.refs import resolve_ref
from mpfs.lookup.rows import live_rows
from mpfs.runtime.request import Request
from mpfs.text import wording
from mpfs.text.display import count, inset, one_line

_MOST_RULES = 20
_MOST_CHARS = 12_000
_GUIDE = """\
Write checks for this project's rules, so that mpfs can stop a change that breaks one.

For each rule below, decide whether a breach shows plainly in a changed file or in a command. Many \
rules are descriptions or matters of judgement: leave those alone. A check that stops good work is \
worse than none, so look at the project's code first, and aim at the plain cases only. If a rule \
has exceptions, check only what can never be one. If it is stated twice, check it once.

A fact's `checks` is a list. Each item has one of these forms:

| keys | broken when |
|---|---|
| forbid: REGEX, in: GLOBS | a match touches a line that the change adds; old code is no breach |
| require: REGEX, in: GLOBS | a file that the change creates has no match |
| protect: GLOBS | such a file is edited or deleted by hand; `committed: true` spares new files |
| command: REGEX | it matches from the start of a command, even under `uv run` or `npx` |
| when: GLOBS, change: GLOBS | the first changed, and nothing in the second |
| when: GLOBS, run: PATTERNS | the first changed, and no such command (`make test`) followed |

- Regexes are Python's. In a file, ^ and $ match at each line. Globs are as in .gitignore, from \
the repository's top, and a later !glob excludes. Keep to the files that the rule is meant for.
- `skip: [comments, strings]` leaves those out of a match, in Python, JavaScript, TypeScript, Go, \
Rust and Java. `unless: REGEX` spares a file or a command that matches. `new: true` looks only at \
created files. `adds: REGEX` makes a `when` count only if the change adds a match.
- A command is matched with its quotes taken off, so `git commit.* --amend` also stops a commit \
whose message names that flag. Keep `.*` out of it where you can, and give such a `good` example.
- Give each regex a `bad` and a `good` example. They are run when you save.
- `level` is `hold`: refused once, with the rule. Use `tell` for a preference or a rough regex, \
and `block` or `ask` only where the rule says never, or says to ask.

Save a rule's checks with the `facts` tool (action update, ref, checks), or with:

```sh
mpfs facts update REF --checks - <<'END'
- forbid: '\\bprocess\\.env\\b'
  in: ['app/**/*.ts', '!app/env.ts']
  skip: comments
  bad: const url = process.env.DB_URL
  good: const url = env.DB_URL
END
```

The reply says how many recent commits the checks would have flagged, and shows some lines. Read \
them. If one is no breach of the rule, narrow the check and save it again; an empty value removes \
it. Mend a glob that matches no file."""
_AGAIN = "Write checks for these rules as before. `mpfs lint --prompt` has the guide."
_LAST = (
    "That is the last of them. Run `mpfs lint --history 200`, and tell the user which rules have "
    "checks now, and what they found."
)


def text(request: Request, after: str | None) -> str:
    """The guide, and the next rules: prohibitions first. `after` is the last one done."""
    rows = sorted((row for row in live_rows(request) if row.place.committed), key=_order)
    rows = rows or sorted(live_rows(request), key=_order)
    if after:
        last = _order(resolve_ref(request, after))
        rows = [row for row in rows if _order(row) > last]
    waiting = [row for row in rows if "checks" not in row.fields]
    if not waiting:
        return f"No rule is left without checks. {_LAST.partition('. ')[2]}"
    batch: list[str] = []
    for row in waiting[:_MOST_RULES]:
        if sum(map(len, batch)) < _MOST_CHARS:
            batch.append(_shown(row))
    ending = _LAST
    if left := len(waiting) - len(batch):
        following = f"mpfs lint --prompt --after {shlex.quote(waiting[len(batch) - 1].ref)}"
        ending = f"Then run `{following}` for the next batch, of {count(left, 'more rule')}."
        ending += " Whenever you stop, try the checks with `mpfs lint --history 200`."
    lead = _AGAIN if after else _GUIDE
    return "\n\n".join([lead, "<memories>", *batch, "</memories>", one_line(ending)])


def _order(row: Row) -> tuple[bool, str, int, str]:
    fields = row.fields
    is_negative = bool(wording.negations(fields["content"]))
    return not is_negative, fields.get("source", ""), fields.get("seq", 0), row.path


def _shown(row: Row) -> str:
    globs = ", ".join(row.fields.get("applies_to", ()))
    label = one_line(f"[{row.ref}]" + (f" (for {globs})" if globs else ""))
    return inset(f"{label}\n{row.fields['content'].strip()[:_MOST_CHARS]}")
