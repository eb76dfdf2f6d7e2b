"""The model client and the reading of replies, under every fault a server can show."""

import email.utils
import time

import pytest
from scripted_model import DROP, HANG, ScriptedModel, completion

from mpfs import limits
from mpfs.capture import client, prompt
from mpfs.errors import ModelError

CHAT = [{"role": "user", "content": "hello"}]


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(client, "sleep", taken.append)
    return taken


def ask(model, key="", timeout=30):
    return client.Client(model.url, "small", key, timeout).complete(CHAT, prompt.SCHEMA)


def test_request_names_the_model_the_schema_and_the_key(model):
    model.will(completion("hi"))
    assert ask(model, key="k-1") == "hi"
    (request,) = model.requests
    assert request["model"] == "small"
    assert request["response_format"]["json_schema"]["schema"] == prompt.SCHEMA
    assert model.headers[0]["Authorization"] == "Bearer k-1"


def test_retry_after_is_honoured_in_seconds_and_as_a_date(model, pauses):
    later = email.utils.formatdate(time.time() + 50, usegmt=True)
    model.will((429, {"Retry-After": "7"}, ""), (503, {"Retry-After": later}, ""), completion("hi"))
    assert ask(model) == "hi"
    assert pauses[0] == 7
    assert 20 < pauses[1] <= 50


def test_a_long_retry_after_is_reported_and_not_waited_for(model, pauses):
    model.will((429, {"Retry-After": "3600"}, "quota"))
    with pytest.raises(ModelError, match="try again in 3600 s"):
        ask(model)
    assert (len(model.requests), pauses) == (1, [])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((429, {"Retry-After": "soon"}, "slow down"), "HTTP 429 .slow down"),
        ((500, {}, ""), "HTTP 500"),
        ((200, {}, ""), "no chat completion"),
        ((200, {}, "<html>"), "no chat completion"),
        ((200, {}, '{"choices": []}'), "no chat completion"),
        (DROP, "cannot be reached"),
    ],
)
def test_retries_are_bounded(model, pauses, fault, message):
    model.will(fault)
    with pytest.raises(ModelError, match=message):
        ask(model)
    assert len(model.requests) == client.ATTEMPTS == len(pauses) + 1


def test_a_silent_server_times_out(model, pauses):
    model.will(HANG)
    with pytest.raises(ModelError, match="MPFS_LLM_TIMEOUT"):
        ask(model, timeout=0.05)


def test_a_refused_key_is_not_retried_or_repeated(model):
    model.will((401, {}, "bad key hunter-22"))
    with pytest.raises(ModelError, match="MPFS_LLM_API_KEY") as caught:
        ask(model, key="hunter-22")
    assert "hunter-22" not in str(caught.value)
    assert len(model.requests) == 1


def test_a_redirect_is_not_followed(model):
    model.will((302, {"Location": f"{model.url}/elsewhere"}, ""))
    with pytest.raises(ModelError, match="HTTP 302"):
        ask(model, key="k-1")


def test_an_option_that_the_server_refuses_is_left_out(model):
    model.will((400, {}, "Unsupported parameter: 'max_tokens'"), completion("hi"))
    assert ask(model) == "hi"
    assert ["max_tokens" in request for request in model.requests] == [True, False]


def test_an_endless_reply_is_cut_off(model, monkeypatch):
    monkeypatch.setattr(limits, "REPLY_BYTES", 100)
    model.will(completion("x" * 200))
    with pytest.raises(ModelError, match="endless"):
        ask(model)


@pytest.mark.parametrize(
    "url", ["localhost:8080", "file:///v1", "http://", "http://[", "http://a:b/v1", "http://a b/v1"]
)
def test_a_bad_address_names_the_setting(url):
    with pytest.raises(ModelError, match="MPFS_LLM_URL"):
        client.Client(url, "small", "", 1)


ONE = '{"text": "A is b.", "kind": "setup", "same_as": 0}'


@pytest.mark.parametrize(
    "reply",
    [
        f'{{"facts": [{ONE}]}}',
        f'Sure!\n```json\n{{"facts": [{ONE}]}}\n```',
        f'<think>{{"facts": []}}</think>{{"facts": [{ONE}]}}',
        f'{{"facts": [{ONE}, {{"text": "cut sh',
        f'{{"facts": [7, null, {{"text": 3}}, {ONE}]}}',
        '{"facts": [{"text": " A  is b.", "kind": "Setup", "same_as": "x"}]}',
    ],
)
def test_facts_are_found_in_untidy_replies(reply):
    assert prompt.parse(reply) == [prompt.Candidate("A is b.", "setup", 0)]


@pytest.mark.parametrize("reply", ["", "no", '{"facts": [', '{"facts": 3}', '{"a":' * 3000])
def test_a_broken_reply_is_not_taken_for_an_empty_one(reply):
    assert prompt.parse(reply) is None
    assert prompt.parse('{"facts": []}') == []
