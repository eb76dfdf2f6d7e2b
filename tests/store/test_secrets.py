"""Fake credentials are joined at run time, so that no scanner trips over this file."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpfs.store.secrets import find, redact

RANDOM = "q7Zr2LmX9vTb4KcW8nHy3JdF6sPg5AeU" * 3
HEX = "9f2c4e7a1b8d3f605c9e2a7b4d1f8c36" * 2
PEM = "-----{} RSA PRIVATE" + " KEY-----"
KEY = "\n".join([PEM.format("BEGIN"), RANDOM[:64], RANDOM[:64], "q7Zr==", PEM.format("END")])

CREDENTIALS = [
    ("private key", "Use\n{}\nto sign.", KEY),
    ("private key", '{{"private_key": "{}"}}', KEY.replace("\n", "\\n")),
    ("private key", "content: |\n  {}\n", KEY.replace("\n", "\n  ")),
    ("private key", "{} and it was cut off", PEM.format("BEGIN") + "\n" + RANDOM),
    ("AWS access key", "id {}.", "AKIA" + "Q7ZR2LMX4VTB4KCW"),
    ("GitHub token", "CI uses {}.", "ghp" + "_" + RANDOM[:36]),
    ("GitHub token", "GITHUB_TOKEN={}", "github" + "_pat_" + RANDOM[:82]),
    ("GitHub token", "令牌是{}。", "ghp" + "_" + RANDOM[:36]),
    ("GitLab token", "({})", "glpat" + "-" + RANDOM[:20]),
    ("Slack token", "bot: {}", "xoxb" + "-1234567890-" + RANDOM[:24]),
    ("Stripe key", "`{}`", "sk" + "_live_" + RANDOM[:24]),
    ("Google key", "maps?key={}&v=3", "AIza" + RANDOM[:35]),
    ("API key", "Use {} for now", "sk" + "-ant-api03-" + RANDOM),
    ("API key", '"first line\\n{}"', "sk" + "-proj-" + RANDOM[:48]),
    ("Hugging Face token", "{}", "hf" + "_" + RANDOM[:34]),
    ("npm token", "{}", "npm" + "_" + RANDOM[:36]),
    ("JSON web token", "{}", ".".join(["eyJ" + RANDOM[:17], "eyJ" + RANDOM[:30], RANDOM[:43]])),
    ("webhook address", "https://hooks.slack" + ".com/services/T01/B02/{}", RANDOM[:24]),
    ("password in a URL", "postgres://app:{}@db.example.com/app", "s3cr" + "etPw"),
    ("password in a URL", "redis://:{}@cache:6379", "p@ss" + "w0rd"),
    ("authorization header", "curl -H 'Authorization: Bearer {}'", RANDOM[:32]),
    ("authorization header", "Authorization: Basic {}", "YWRtaW46" + "aHVudGVyMg=="),
    ("password", "The staging password is {}.", "hunter" + "2"),
    ("password", "The password for the admin user is `{}`", "Tr0ub4" + "dor&3"),
    ("password", "DB_PASSWORD={}", "Winter" + "2026!"),
    ("password", '{{"password": "{}"}}', RANDOM[:12]),
    ("password", "**Password:** {}", RANDOM[:12]),
    ("key or token", "aws_secret_access_key = {}", RANDOM[:20] + "/" + RANDOM[:19]),
    ("key or token", "DD_API_KEY: {}", HEX[:32]),
    ("key or token", "The API key is {}.", RANDOM[:24]),
]

HARMLESS = [
    f"Fixed in commit {HEX[:40]}; the image is sha256:{HEX}.",
    "The tenant id is 3f2b8c1e-9a4d-4e7f-b6a1-0c5d2e8f7a93.",
    f"verified:\n  src/token.py: {HEX[:40]}\n  src/password: {HEX[:40]}\n  bin/secret: {HEX[:40]}",
    f"The cache key is {HEX[:32]}.",
    "key: db.staging-primary-2026",
    "Set token=${GITHUB_TOKEN}, password: $DB_PASSWORD2 and api_key: <your-api-key-goes-here>.",
    "password: {{ vault_db_password2 }} or password=%DB_PASS1%",
    "postgres://app:${PASSWORD}@db/app, postgres://user:password@host, amqp://guest:guest@mq",
    "https://example.com:8443/a@b and ssh://git@example.com:22/repo",
    "The password is stored in 1Password. Passwords: rotated every 90 days.",
    "The password is argon2id-hashed, and the old password was SHA-256.",
    "A password is 12-characters at least. Password: required.",
    "password: secret/prod/db2, password: op://dev/db1/password, password: DB2_PASSWORD",
    'password = os.environ["DB2_PASSWORD"]; token = secrets.token_urlsafe(32)',
    "The secret is prod-db-credentials-v2, and the token is GITHUB_TOKEN_READ_ONLY_2.",
    "secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:db",
    "Use sk-learn-compatible-estimators for task-queue-processing-v2-workers.",
    "Send Authorization: Bearer YOUR_ACCESS_TOKEN_HERE; bearer authentication-scheme only.",
    "AKIA" + "IOSFODNN7EXAMPLE and ghp" + "_" + "x" * 36,
    "Files that begin " + PEM.format("BEGIN") + " never go in the repository.",
    "Stripe's publishable key pk" + "_live_" + RANDOM[:24] + " is public.",
    "max_token: 4096, PWD=/home/dev/project2",
]


@pytest.mark.parametrize(("kind", "around", "credential"), CREDENTIALS)
def test_a_credential_is_found_and_only_it_is_redacted(kind, around, credential):
    text = around.format(credential)
    assert [(s.kind, text[s.start : s.end]) for s in find(text)] == [(kind, credential)]
    assert redact(text) == around.format("<redacted>")


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_placeholders_and_prose_pass(text):
    assert find(text) == []


PIECES = [part for _, around, value in CREDENTIALS for part in (*around.split("{}"), value)]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join))
def test_redacted_text_is_never_found_again(text):
    found = find(text)
    assert all(a.end <= b.start for a, b in pairwise(found))
    assert (redact(text) != text) == bool(found)
    assert find(redact(text)) == []
