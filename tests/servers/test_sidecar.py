"""The sidecar, as a real process."""

import json

from support import ids, sidecar

from mpfs import limits


def test_the_sidecar_is_the_python_api(repo):
    answers = sidecar(
        repo,
        [
            ("remember", {"content": "The kiln fires at noon.", "key": "kiln", "scope": None}),
            ("search", {"query": "kiln", "limit": 1}),
            ("context", {"query": "kiln", "budget": 500}),
            ("list_facts", None),
        ],
    )
    assert [answer["id"] for answer in answers] == [0, 1, 2, 3]
    saved, hits, context, listed = (answer["result"] for answer in answers)
    assert (saved["id"], ids(listed)) == ("kiln", ["kiln"])
    assert hits == repo.mpfs("search", "kiln", "--json").json
    assert context == repo.mpfs("context", "kiln", "--budget", 500, "--json").json


def test_a_bad_line_gets_an_error_and_the_sidecar_goes_on(repo):
    huge = json.dumps({"id": "big", "op": "search", "args": {"query": "x" * limits.REQUEST_BYTES}})
    cases = [
        ("{not json", "bad_request"),
        ("[" * 100_000, "bad_request"),
        ('{"id": NaN}', "bad_request"),
        (huge, "bad_request"),
        (("_write", {}), "bad_request"),
        (("open", {"agent": "other"}), "bad_request"),
        (("search", ["x"]), "bad_request"),
        (("search", {"quary": "x"}), "invalid_argument"),
        (("search", {"query": ["x"]}), "invalid_argument"),
        (("search", {"query": "x", "limit": -1}), "invalid_argument"),
        (("remember", {"content": "\ud800"}), "invalid_argument"),
        (("expand", {"refs": "nothing"}), "not_found"),
    ]
    *errors, last = sidecar(repo, [request for request, _ in cases] + [("search", {"query": "x"})])
    assert [error["error"]["code"] for error in errors] == [code for _, code in cases]
    assert (errors[3]["id"], last) == ("big", {"id": len(cases), "result": []})
