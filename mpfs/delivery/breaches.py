"""What an agent is told of a broken check: the rule, the offending lines, and what it can do."""

from mpfs.checks.guard import Ruling
from mpfs.checks.judge import Breach
from mpfs.checks.lint import offence
from mpfs.checks.rulebook import Rulebook
from mpfs.delivery import entries, render
from mpfs.delivery.entries import Pair
from mpfs.delivery.moment import Item, Moment
from mpfs.model import checks
from mpfs.runtime.request import Request
from mpfs.text.display import count, one_line, untagged

_MOST_LINES = 4  # of one rule
_WAIVER = " A comment `mpfs: allow {ref}` on the line records a true exception."
_ADVICE = {
    "hold": "Change it to keep the rule. If it is right as it is, the same call will go through "
    "when tried again.",
    "block": "Change it to keep the rule. As it is, it will be refused every time.",
    "ask": "It is for the user to allow.",
    "continue": "Put that right, or tell the user why it has to stay. Leave alone what someone "
    "else wrote meanwhile.",
    "": "",
}


def told(
    request: Request, book: Rulebook, ruling: Ruling, moment: Moment
) -> tuple[str, list[Pair]]:
    """The text, and the facts that it gives. The rules that refuse most firmly come first."""
    by_rule: dict[str, list[Breach]] = {}
    for breach in sorted(ruling.breaches, key=_firmness, reverse=True):
        by_rule.setdefault(breach.rule.path, []).append(breach)
    items = [Item(book.rows[path], "broken", True) for path in by_rule]
    pairs = [(it, entry._replace(note="broken")) for it, entry in entries.paired(request, items)]

    def text(some: list[Pair]) -> str:
        places = [line for item, _ in some for line in _places(by_rule[item.row.path])]
        if left := len(pairs) - len(some):
            places.append(f"- and {count(left, 'more rule')}; `mpfs lint` lists them")
        block = render.markdown([entry for _, entry in some], "\n".join(["Where:", *places]))
        lines = _lead(ruling, moment, len(pairs)), block, _advice(ruling, moment)
        return "\n".join(filter(None, lines))

    given = entries.fit_due(pairs, lambda some: moment.size(text(some)) <= moment.max_chars)
    return text(given), given


def _firmness(breach: Breach) -> int:
    return checks.LEVELS.index(breach.rule.check.level)


def _places(breaches: list[Breach]) -> list[str]:
    lines = []
    for breach in breaches:
        place = f" at {breach.path}" if breach.path else ""
        place += f":{breach.line}" if breach.line else ""
        ref = breach.rule.ref.removeprefix("shared:")
        lines.append(untagged(one_line(f"- [{ref}]{place}: {offence(breach)}")))
    lines = list(dict.fromkeys(lines))
    more = [f"  and {len(lines) - _MOST_LINES:,} more"] if lines[_MOST_LINES:] else []
    return lines[:_MOST_LINES] + more


def _lead(ruling: Ruling, moment: Moment, rules: int) -> str:
    broken = "a rule" if rules == 1 else f"{rules} rules"
    if moment.kind == "stop":
        return f"The changes that were made in this conversation break {broken}."
    act, done = ("edit", "made") if moment.edits else ("command", "run")
    if ruling.decision in ("hold", "block"):
        return f"This {act} was not {done}, as it breaks {broken}."
    return f"This {act} {'was made, and ' if moment.has_run else ''}breaks {broken}."


def _advice(ruling: Ruling, moment: Moment) -> str:
    advice = _ADVICE[ruling.decision or ("continue" if moment.has_run else "")]
    on_a_line = [it.rule for it in ruling.breaches if it.line and it.rule.check.level == "hold"]
    if advice and on_a_line:
        refs = {rule.ref.removeprefix("shared:") for rule in on_a_line}
        advice += _WAIVER.format(ref=untagged(one_line(*refs)) if len(refs) == 1 else "REF")
        advice += "" if len(refs) == 1 else " REF is the rule's name in brackets."
    return advice
