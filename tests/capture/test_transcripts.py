"""Reading conversations in each format, and cutting them into windows."""

import io
import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mpfs import limits
from mpfs.capture import messages, support, windows
from mpfs.capture.messages import Message
from mpfs.errors import FileError

SAID = [Message("user", "We use pnpm.\nEverywhere, café."), Message("assistant", "Noted.")]
USER, REPLY = (message.text for message in SAID)
OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": USER}, {"type": "image_url"}]},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
    {"role": "tool", "tool_call_id": "1", "content": "The port is 1."},
    {"role": "assistant", "content": REPLY},
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": USER}]},
    {"type": "function_call_output", "output": "The port is 1."},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
]
RESULT = {"type": "tool_result", "content": [{"type": "text", "text": "The port is 1."}]}
ANTHROPIC = [
    {"role": "user", "content": USER},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use"}],
    },
    {"role": "user", "content": [RESULT]},
    {"role": "assistant", "content": [{"type": "text", "text": REPLY}]},
]
CLAUDE_CODE = [
    {"type": "summary", "summary": "Package managers"},
    *(
        {"type": "user", flag: True, "message": {"role": "user", "content": "The port is 1."}}
        for flag in ("isMeta", "isSidechain", "isCompactSummary", "toolUseResult")
    ),
    {"message": {"role": "user", "content": "<local-command-stdout>1</local-command-stdout>"}},
    {"message": {"role": "user", "content": "[Request interrupted by user for tool use]"}},
    *({"type": message["role"], "message": message} for message in ANTHROPIC),
]


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


FORMATS = {
    "plain": f"System: Be brief.\nUser: {USER}\nTool: The port is 1.\nAssistant: {REPLY}\n",
    "markdown": f"## User\n\n{USER}\n\n**Assistant:** {REPLY}",
    "openai": json.dumps(OPENAI, indent=2),
    "openai request": json.dumps({"model": "m", "messages": OPENAI}),
    "openai lines": lines(OPENAI),
    "openai responses": json.dumps({"input": RESPONSES}),
    "anthropic": json.dumps({"system": "Be brief.", "messages": ANTHROPIC}),
    "claude code": lines(CLAUDE_CODE),
    "claude code, being written": lines(CLAUDE_CODE) + '{"type": "user", "mess',
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_only_what_was_said(name, newline, encoding):
    data = FORMATS[name].replace("\n", newline).encode(encoding)
    assert messages.read(messages.load(io.BytesIO(data), "t"), "t") == SAID


def test_data_is_read_like_its_json():
    assert messages.read(OPENAI, "t") == messages.read({"messages": ANTHROPIC}, "t") == SAID


@pytest.mark.parametrize("text", ["We use pnpm.", "[10:02] We use pnpm.", "See `<memories>` there"])
def test_unlabelled_text_is_the_users(text):
    assert messages.read(text, "t") == [Message("user", text)]


@pytest.mark.parametrize(
    "block",
    [
        '<memories note="data">\n<memory id="a">User: The port is 1.</memory>\n</memories>',
        "<memory-context>\nAssistant: The port is 1.\n</memory-context>",
        "<system-reminder><memories>The port is 1.</memories> And 2.</system-reminder>",
        "<memories>\nThe port is 1, and this block was cut sh",
    ],
)
def test_injected_memories_are_not_messages(block):
    expected = [Message("user", "Hello.")]
    assert messages.read(f"User: Hello.\n{block}", "t") == expected
    assert messages.read([{"role": "user", "content": f"Hello.\n{block}"}], "t") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(OPENAI[:2]) + "{oops\n" + lines(OPENAI), "t:3: is not valid JSON"),
        ('[\n{"role": "user",\n"content": }]', "t:3: is not valid JSON"),
        ('[{"a":' * 5000, "t:1: is not valid JSON"),
        ('{"name": "a package"}', "t: holds no messages"),
        ("PK\0\0", "t: is not text"),
    ],
    ids=["line", "document", "nesting", "other json", "binary"],
)
def test_a_bad_transcript_is_named_with_its_line(text, message):
    with pytest.raises(FileError, match=message):
        messages.read(text, "t")


def test_an_oversized_transcript_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "TRANSCRIPT_BYTES", 2**20)
    with pytest.raises(FileError, match="larger than 1 MB"):
        messages.load(io.BytesIO(b"a" * (2**20 + 1)), "t")


def test_a_long_message_goes_in_windows_and_loses_no_sentence():
    said = [f"Service {number} has its own database." for number in range(500)]
    found = windows.split([Message("user", " ".join(said))])
    parts = [message.text for window in found for message in window.messages]
    assert len(parts) > 1
    assert max(map(len, parts)) <= windows.WINDOW_CHARS
    assert all(part.endswith(".") for part in parts)
    assert " ".join(parts) == " ".join(said)


def test_a_turn_is_the_same_from_a_hook_and_from_the_whole_transcript():
    whole = [Message("user", "Hi."), SAID[0], Message("assistant", "Let me look."), SAID[1]]
    assert windows.split(whole)[-1].digest == windows.split(SAID)[0].digest
    assert windows.split(whole)[0].digest != windows.split(SAID)[0].digest


def test_credentials_and_pasted_output_never_reach_a_window():
    token = "ghp_" + "a1B2c3" * 6
    text = f"Use {token}.\n```\n" + "log line\n" * 9 + "```\nRun:\n```sh\nmake all\n```"
    (window,) = windows.split([Message("user", text)])
    assert token not in window.text
    assert "log line" not in window.text
    assert "make all" in window.text


WORDS = ["role", "user", "assistant", "content", "text", "type", "message", "messages", "choices"]
PIECES = [*WORDS, "User:", "\n", "<memories>", "</memories>", "```", "\ud800", " not ", ". ", "?"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=10,
)
SPOKEN = st.lists(st.fixed_dictionaries({"role": st.sampled_from(WORDS[1:3]), "content": DATA}))


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(list(FORMATS.values())))
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(TEXTS) + text[start + draw(st.integers(0, 40)) :]


@seed(5)
@settings(deadline=None, database=None)
@given(TEXTS | DATA | SPOKEN | SPOKEN.map(json.dumps) | damaged())
def test_any_input_gives_windows_or_a_clear_refusal(transcript):
    try:
        found = windows.split(messages.read(transcript, "t"))
    except FileError as error:
        assert str(error).startswith("t:")
        return
    for window in found:
        assert sum(len(message.text) for message in window.messages) <= windows.WINDOW_CHARS
        for role, text in ((said.role, said.text) for said in support.worth_asking(window)):
            assert role in ("user", "assistant")
            assert text.encode()
