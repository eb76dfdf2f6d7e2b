"""A declaration that two facts both hold goes with them through an export."""

from support import Repo


def test_distinct_survives_an_export_and_an_import(repo, tmp_path):
    repo.mpfs("remember", "The limit is 5 MB.", "--key", "a", "--scope", "shared")
    repo.mpfs("remember", "The limit is 9 MB.", "--key", "b", "--scope", "protected")
    repo.mpfs("check", "--strict", code=1)
    repo.mpfs("facts", "distinct", "a", "b")
    assert "distinct" not in repo.mpfs("export", "--scope", "shared").out
    other = Repo.create(tmp_path / "other")
    other.write("backup.jsonl", repo.mpfs("export").out)
    other.mpfs("import", "backup.jsonl")
    assert len(other.mpfs("facts", "list", "--json").json) == 2
    other.mpfs("check", "--strict")
