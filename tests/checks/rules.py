"""Facts with checks, for the tests of this folder."""

import json

ENV = {"forbid": r"\bprocess\.env\b", "in": ["app/**/*.ts", "!app/env.ts"]}
RULE = "Read settings through `env`, never `process.env`."
BAD, GOOD = "const url = process.env.DB_URL\n", "const url = env.DB_URL\n"


def rule(repo, *checks, key="env", content=RULE, scope="shared", **fields):
    values = {"key": key, "content": content, "checks": checks} | fields
    text = "".join(f"{name}: {json.dumps(value)}\n" for name, value in values.items())
    return repo.fact(f"{scope}/{key}.yaml", text)


def places(repo, *options, code=None):
    found = repo.mpfs("lint", "--json", *options, code=code).json
    return [(breach["path"], breach["line"]) for breach in found]
