"""The readers by themselves. `test_transfer.py` takes their records into a vault."""

import codecs
import io
import json
from pathlib import Path

import pytest

from mpfs import limits
from mpfs.errors import FileError
from mpfs.transfer.formats import records, sources
from mpfs.transfer.formats.records import Raw, Skip

SAMPLES = Path(__file__).parents[1] / "fixtures" / "imports"


def read(text, name):
    stream = io.BytesIO(text.encode() if isinstance(text, str) else text)
    return sources.read_stream(stream, sources.SourceFile(Path(name), name)).items


def sample(name):
    found = sources.find([SAMPLES / name], SAMPLES)
    return [item for source in found for item in sources.read_file(source).items]


def facts(items):
    return [records.checked(item.data) for item in items if isinstance(item, Raw)]


def contents(items):
    return [record.fields["content"] for record in facts(items)]


def test_rules_keep_what_gives_them_their_meaning():
    items = read((SAMPLES / "rules.md").read_text("utf-8"), "AGENTS.md")
    assert [(record.namespace, record.fields["content"]) for record in facts(items)] == [
        (None, "Working on Spoke ›\nKeep answers short."),
        ("code-style", "1. Code style ›\nFormat with ruff."),
        (
            "code-style",
            "1. Code style ›\nPut the unit in a name,\nas in `distance_m`.\n"
            "- Durations end in `_s`.",
        ),
        (
            "code-style",
            "1. Code style ›\nIn a migration, never:\n- drop a column\n- rename a table",
        ),
        (
            "code-style/go",
            "1. Code style › Go ›\nRun the linter first:\n"
            "```sh\n# not a heading\ngolangci-lint run\n\n- not a rule\n```",
        ),
        ("releases", "Releases ›\nTo release:\n1. Tag the commit.\n2. Run `make promote`."),
        ("dont", "Don't ›\nMock the database."),
        ("dont", "Don't ›\nNever skip a test."),
    ]
    assert [item.line for item in items[:3]] == [3, 9, 10]


def test_cursor_globs_are_read_although_they_are_not_yaml():
    first, _ = facts(sample("frontend.mdc"))
    assert first.namespace == "frontend"
    assert first.fields == {
        "content": "Only in `*.{ts,tsx}`, `app/screens/**` › "
        "Rules for the app: screens and hooks ›\nUse function components.",
        "source": "frontend.mdc",
        "applies_to": ["*.{ts,tsx}", "app/screens/**"],
    }


@pytest.mark.parametrize(
    "paths", ['["a/*.py", "b"]', "\n  - a/*.py\n  - b", "a/*.py,b", '"a/*.py, b"', "[a/*.py, b]"]
)
def test_spellings_of_a_rules_paths(paths):
    (rule,) = facts(read(f"---\npaths: {paths}\n---\n- Be brief.\n", "style.md"))
    assert rule.fields["applies_to"] == ["a/*.py", "b"]


def test_plain_rule_files_have_a_rule_a_line():
    text = "    Use tabs\n    Prefer small functions\n    that do one thing\n"
    assert contents(read(text, ".cursorrules")) == [
        "Use tabs",
        "Prefer small functions\nthat do one thing",
    ]


def test_a_ruler_at_the_top_is_not_front_matter():
    assert contents(read("---\n\n- One.\n\n---\n\n- Two.\n", "AGENTS.md")) == ["One.", "Two."]


def test_notes_give_sections_observations_and_relations():
    plain, prose, task, duty, *others = facts(sample("notes"))
    assert (plain.namespace, plain.fields["pointer"]) == ("ops", "backups")
    assert plain.fields["content"].endswith("03:00.\n\n- Kept for 21 days\n- Restored monthly")
    assert (
        prose.fields["content"] == "On-call engineer › Status: draft ›\nChanges hands on Wednesday."
    )
    assert task.fields["content"].endswith("›\n- [ ] Write the handover guide")
    assert duty.fields == {
        "content": "On-call engineer (duty): Answers a page within 10 minutes (agreed in March)",
        "keywords": ["duty", "pager", "ops", "rota"],
        "created": "2026-03-14T00:00:00Z",
        "source": "notes/people/on-call.md",
        "x-type": "role",
        "x-status": "draft",
    }
    assert [record.fields["content"] for record in others] == [
        "On-call engineer: Gets the next morning off",
        "On-call engineer reports to Engineering lead",
        "On-call engineer works with Dispatcher (at night)",
    ]


def test_the_mcp_memory_servers_graph():
    expected = [
        "lock-gateway: Written in Go",
        "lock-gateway: Speaks MQTT",
        "Delft (city)",
        "lock-gateway publishes to NATS",
    ]
    assert contents(sample("memory.jsonl")) == expected
    *entities, relation = map(json.loads, (SAMPLES / "memory.jsonl").read_text().splitlines())
    graph = json.dumps({"entities": entities, "relations": [relation]}, indent=2)
    assert contents(read(graph, "graph.json")) == expected


def test_mem0_memories_keep_their_dates_owner_and_metadata():
    items = sample("mem0.json")
    first, second, relation = facts(items)
    assert [item.line for item in items] == [5, 16, 24]
    assert (first.namespace, second.namespace) == ("user/dev", "agent/reviewer")
    assert first.fields == {
        "content": "Prefers café meetings before noon",
        "keywords": ["preferences"],
        "created": "2026-03-14T08:30:00.123456Z",
        "expires": "2099-01-31",
        "source": "mem0",
        "x-id": "3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93",
        "x-user_id": "dev",
        "x-metadata": {"channel": "chat"},
    }
    assert relation.fields["content"] == "dev works on dispatch"


def test_what_openmemory_deleted_stays_deleted():
    memory = {"id": "a", "content": "Old.", "state": "deleted", "created_at": "2026-01-02"}
    (record,) = facts(read(json.dumps({"apps": [{}], "memories": [memory]}), "memories.json"))
    assert record.fields["status"] == "superseded"


@pytest.mark.parametrize(
    "text",
    [
        '{"content": "a"}\n\n{"content": "b"}',
        '[{"content": "a"}, {"content": "b"},]',
        '{\n  "content": "a"\n}\n{\n  "content": "b"\n}\n',
        '{"facts": [{"Content": "a"}, {"text": "b"}]}',
        '// two facts\n{"content": "a"},\n\ufeff{"content": "b"}\n',
        '["a", "b"]',
        '```json\n[\n  {\n    "content": "a", // first\n    "x-a": "#,]",\n  },\n  "b"\n]\n```',
    ],
)
def test_layouts_of_json(text):
    items = read(text, "facts.json")
    assert (contents(items), len(items)) == (["a", "b"], 2)


@pytest.mark.parametrize("name", ["rules.md", "frontend.mdc", "mem0.json", "facts.jsonl"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_files_as_windows_saves_them(name, mark, encoding):
    text = (SAMPLES / name).read_text("utf-8")
    assert read(mark + text.replace("\n", "\r\n").encode(encoding), name) == sample(name)


def test_markdown_pasted_from_a_web_page():
    text = (SAMPLES / "rules.md").read_text("utf-8")
    assert read(text.replace(" ", "\xa0"), "rules.md") == sample("rules.md")


def test_an_empty_file_is_pointed_out():
    assert read("\n", "f.jsonl") == [Skip(None, "is empty", failed=False)]


def test_a_broken_line_costs_only_itself():
    items = read('{"content": "a\u2028b"}\n{"content": "cut\n\noops\n{"content": "c"}\n', "f.jsonl")
    assert contents(items) == ["a\u2028b", "c"]
    assert [item.line for item in items if isinstance(item, Skip)] == [2, 4]


@pytest.mark.parametrize(
    ("name", "text", "line", "reason"),
    [
        ("f.json", '[\n {\n  "content": "a"\n  "key": "b"\n }\n]', 4, "not valid JSON"),
        ("f.json", "[" * 100_000, 1, "nested too deep"),
        ("f.jsonl", '{"content": "a", "content": "b"}', 1, "twice"),
        ("f.jsonl", b'\n{"content": "caf\xe9"}', 2, "UTF-8"),
        ("f.jsonl", '{"entityType": "a", "observations": ["b"]}', 1, "without a `name`"),
        ("f.md", "One.\nTwo.\0", 2, "NUL"),
        ("f.zip", b"PK\x03\x04", None, "unpack it"),
        ("f.csv", "content\na\n", None, "not JSON, JSON Lines or Markdown"),
        ("f.md", "---\ndate: 01/02/2026\n---\nText", 1, "day first or month first"),
        ("f.md", "---\ntitle: a\ntags:\n  - a\n b: [\n---\nText", 5, "front matter"),
        ("AGENTS.md", "- a\n<<<<<<< ours\n- b\n=======\n", 2, "conflict markers"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(name, text, line, reason):
    (skip,) = read(text, name)
    assert (skip.line, skip.failed) == (line, True)
    assert reason in skip.reason


def test_limits_of_a_record_and_of_a_file(tmp_path):
    big = json.dumps({"content": "a" * limits.RECORD_BYTES})
    refused, kept = read(big + '\n{"content": "b"}', "f.jsonl")
    assert ("larger than" in refused.reason, kept.line) == (True, 2)
    with (tmp_path / "huge.jsonl").open("wb") as sparse:
        sparse.truncate(limits.IMPORT_BYTES + 1)
    (refused,) = sources.read_file(*sources.find([tmp_path / "huge.jsonl"], tmp_path)).items
    assert "larger than" in refused.reason


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (7, "not a record"),
        ({"summary": "a"}, "no `content`"),
        ({"content": "a", "confidence": 7}, "`confidence` must be from 0 to 1"),
        ({"content": "a", "scope": "shard"}, "`scope` must be one of"),
        ({"content": "a", "namespace": "../up"}, "plain folder names"),
        ({"content": "a", "x-a": json.loads("[" * 30 + "]" * 30)}, "nested"),
        ({"content": "a", "x-a": "\ud800"}, "not valid text"),
    ],
)
def test_a_bad_record_says_why(data, reason):
    with pytest.raises(FileError, match=reason):
        records.checked(data)


def test_a_folder_is_read_without_hidden_files_twins_or_links_out(tmp_path):
    project = tmp_path / "project"
    wanted = ["AGENTS.md", ".cursor/rules/a.mdc", "notes/b.MD"]
    for name in [*wanted, ".trash/c.md", "node_modules/d.md", ".claude/commands/e.md", "../f.md"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text("Text.")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    (project / "out.md").symlink_to(tmp_path / "f.md")
    read = [each.source.name for each in sources.read_all([project], str(project)) if each.text]
    assert read == wanted
    assert next(sources.find([tmp_path / "f.md"], project)).name == "f.md"
