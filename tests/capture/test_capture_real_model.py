"""Runs when MPFS_LLM_URL is set; `python benchmarks/local_model.py` starts a server for it."""

import os

import pytest

pytestmark = pytest.mark.skipif(not os.environ.get("MPFS_LLM_URL"), reason="needs MPFS_LLM_URL")

MONDAY = "User: Our customers are in Norway. Uploads are limited to 10 MB.\nAssistant: Noted."
FRIDAY = (
    "User: As I said, our customers are in Norway. Uploads are now limited to 25 MB.\n"
    "Assistant: Understood."
)


def test_a_real_model_adds_then_confirms_and_changes(repo):
    def fact_about(word):
        (found,) = (f for f in repo.mpfs("facts", "list", "--json").json if word in f["content"])
        return repo.mpfs("facts", "inspect", found["id"], "--json").json

    repo.mpfs("extract", repo.write("monday.txt", MONDAY))
    customers, uploads = fact_about("Norway"), fact_about("10 MB")
    repo.mpfs("extract", repo.write("friday.txt", FRIDAY))
    confirmed, changed = fact_about("Norway"), fact_about("25 MB")
    assert confirmed["confidence"] > customers["confidence"]
    assert (changed["id"], changed["version"]) == (uploads["id"], 2)
    story = repo.mpfs("facts", "inspect", uploads["id"]).out
    assert all(words in story for words in ("monday.txt", "10 MB", "friday.txt", "25 MB"))
    repo.mpfs("extract", "friday.txt")
    assert fact_about("Norway") == confirmed
