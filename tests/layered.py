"""An organisation's vault behind a real remote, and a look at what every door gives."""

import json
import os
from pathlib import Path

from support import Repo


class Org(Repo):
    """A repository whose facts are pushed to a bare one."""

    @classmethod
    def start(cls, path, **facts):
        org = cls.create(path, default_scope="shared")
        org.remote = org.path.with_suffix(".git")
        org.git("init", "-q", "--bare", str(org.remote))
        org.url = org.remote.as_uri()
        org.publish(**facts)
        return org

    def publish(self, **facts):
        """Write these shared facts, remove those that are None, and push."""
        for key, content in facts.items():
            if content is None:
                (self.vault / f"shared/{key}.yaml").unlink()
            else:
                self.fact(f"shared/{key}.yaml", keyed(key, content))
        self.commit()
        self.git("push", "-q", self.url, "HEAD")


def keyed(key, content, **fields):
    fields = {"key": key, "content": content} | fields
    return "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())


def home():
    return Path(os.environ["MPFS_HOME"])


def nested(repo, folder):
    """A vault in a folder of the repository, with that folder as the current one."""
    inner = Repo(repo.path / folder)
    inner.path.mkdir(parents=True, exist_ok=True)
    inner.mpfs("init", "--default-scope", "shared")
    return inner


def found(repo, query, *options):
    """The vault and text of each hit."""
    hits = repo.mpfs("search", query, "--json", *options).json
    return {(hit["vault"], hit["content"]) for hit in hits}


def warnings(result):
    usual = ("words only", "paraphrases", "No fact matches")
    return [line for line in result.err.splitlines() if not any(each in line for each in usual)]


def layers(repo, *options):
    return {each["name"]: each for each in repo.mpfs("status", "--json", *options).json["layers"]}
