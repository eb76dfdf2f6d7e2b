"""The vault at a glance."""

from collections import Counter
from typing import Any

from mpfs.anchors.freshness import drift_of
from mpfs.capture.operations import queued_turns, unreviewed
from mpfs.contradictions import alarms, duplicates
from mpfs.delivery.context import listed_facts
from mpfs.facts.recovery import missing_paths
from mpfs.layers import overview
from mpfs.lookup import pointers
from mpfs.lookup.rows import ending_by, filter_for, live_rows, unused_since
from mpfs.model.fields import SCOPES
from mpfs.review import dead_names
from mpfs.review.check import differing_sources
from mpfs.review.maintenance import chunk_count
from mpfs.runtime.request import Request
from mpfs.search import context_vectors
from mpfs.state import hook_faults
from mpfs.store import home, settings
from mpfs.text.dates import DAY
from mpfs.transfer.notices import changed_sources

_UNUSED_DAYS = 90
_EXPIRING_DAYS = 14


def status(request: Request) -> dict[str, Any]:
    request.refresh()
    request.refresh_documents()
    only = filter_for(request)
    facts = listed_facts(request, only)
    live = [fact for fact in facts if fact.is_live]
    scopes = Counter(fact.scope for fact in live)
    namespaces = Counter(fact.id.rpartition("/")[0] for fact in live)
    embedder = request.models.embedder(request.settings.embedding_model)
    counter = request.models.counter(request.settings.tokenizer)
    listing = "\n".join(pointers.lines(pointers.pointers(facts).values()))
    waiting = unreviewed(request)
    return {
        "weakened": [
            {name: item[name] for name in ("ref", "agent", "weakened")}
            for item in waiting
            if item["weakened"]
        ],
        "vault": None if request.layout.is_placeholder else request.layout.root,
        "layers": overview.layers(request),
        "format": settings.FORMAT,
        "agent": request.agent,
        "facts": len(live),
        "inactive": len(facts) - len(live),
        "scopes": {s: scopes[s] for s in SCOPES if s != "protected" or s in request.audiences},
        "namespaces": dict(sorted(namespaces.items())),
        "chunks": chunk_count(request),
        "pointer_tokens": counter.count(listing),
        "health": _health(request, len(waiting)),
        "hook_fault": hook_faults.last(request.layout),
        "model": embedder.name if embedder else None,
        "model_problem": None if embedder else request.models.why_not["embedding"],
        **context_vectors.report(request),
        "tokenizer": counter.name,
        "index": request.index.generations.folder,
        "settings_file": home.settings_file(),
        "settings": request.settings.effective(),
    }


def _health(request: Request, waiting: int) -> dict[str, dict[str, Any]]:
    rows, uses, now = live_rows(request), request.usage.of(), request.now()
    drifts = [drift for drift in (drift_of(request, row) for row in rows) if drift and drift.stale]
    orphaned = sum(drift.orphaned for drift in drifts)
    unused = unused_since(request, rows, uses, now - _UNUSED_DAYS * DAY)
    expiring = ending_by(request, rows, uses, now + _EXPIRING_DAYS * DAY)
    dead = {(each.row.path, each.name.field == "content") for each in dead_names.find(request)}
    counts = {
        "broken": (sum(problem.skipped for problem in request.problems()), "check"),
        "missing": (len(missing_paths(request)), "facts restore --missing"),
        "stale": (len(drifts) - orphaned, "check --stale"),
        "orphaned": (orphaned, "check --stale"),
        "names_missing": (sum(is_text for _, is_text in dead), "check"),
        "applies_to_nothing": (sum(not is_text for _, is_text in dead), "check --fix"),
        "duplicate": (len(duplicates.same(request)), "check"),
        "contradicting": (len(alarms.in_vault(request)), "check"),
        "source_changed": (len([*changed_sources(request)]), "import --sync"),
        "source_differs": (len([*differing_sources(request)]), "check"),
        "unused": (len(unused), f"facts list --unused {_UNUSED_DAYS}"),
        "expiring": (len(expiring), f"facts list --expiring {_EXPIRING_DAYS}"),
        "unreviewed": (waiting, "review"),
        "queued": (queued_turns(request), "extract --queued"),
    }
    return {name: {"count": n, "command": f"mpfs {then}"} for name, (n, then) in counts.items()}
