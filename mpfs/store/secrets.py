"""Find credentials in text before it reaches a committed file.

This runs on every committed write, so a rule is compiled and tried only when one of its cue
strings is in the text. The scanning libraries are made for source trees: they take longer to
import than a whole write takes, and their entropy rules flag the hashes that facts often hold.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

REDACTED = "<redacted>"  # plain text in YAML, unlike a form in square brackets


class Secret(NamedTuple):
    """Where a credential lies in a text. `kind` reads well after "looks like a credential:"."""

    kind: str
    start: int
    end: int


def find(text: str) -> list[Secret]:
    """The credentials in `text`, in order and without overlaps."""
    lowered = text.lower()
    matches = [
        secret
        for rule in _RULES
        if any(map(lowered.__contains__, rule.cues))
        for secret in rule.find(text)
    ]
    found: list[Secret] = []
    for secret in sorted(matches, key=lambda match: match.start):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(secret.end, found[-1].end))
        else:
            found.append(secret)
    return found


def redact(text: str) -> str:
    """`text` with each credential replaced, so that `find` has nothing more to report."""
    while found := find(text):  # a replacement can uncover a credential that touched it
        starts = [0, *(secret.end for secret in found)]
        ends = [*(secret.start for secret in found), len(text)]
        text = REDACTED.join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return text


def _is_filled_in(value: str) -> bool:
    """Whether a value is real, and not what documentation puts in a credential's place."""
    return len(set(value)) > 3 and not re.search(_PLACEHOLDER, value)


def _is_generated(value: str) -> bool:
    """Whether a value looks random, unlike a name such as `sk-learn-compatible-estimators`."""
    return _is_filled_in(value) and not re.fullmatch(_WORDS, value)


def _is_password(value: str) -> bool:
    """Whether a value could be a chosen password: a word with a digit or a symbol is enough."""
    return (
        _is_filled_in(value)
        and not re.search(_REFERENCE, value)
        and not re.fullmatch(_TERM, value)
        and bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#%^&*+]", value))
    )


def _is_key(value: str) -> bool:
    return _is_generated(value) and _is_password(value)


def _is_url_password(value: str) -> bool:
    """Whether a URL's password is real. A plain word is a local default, as in `postgres`."""
    return _is_password(value) or (len(value) >= 12 and _is_generated(value))


def _is_blob_id(match: re.Match[str]) -> bool:
    """Whether a match is a path with its blob id, as `verified` holds: `bin/token: <hash>`."""
    before = match.string[max(0, match.start() - 60) : match.start(1)]
    return bool(re.fullmatch(r"[a-f\d]{40}", match[1]) and re.search(r"/[\w.-]+: $", before))


class _SecretRule(NamedTuple):
    kind: str
    cues: tuple[str, ...]  # lower case; the pattern cannot match without one of them
    pattern: str  # its first group is the credential
    accepts: Callable[[str], bool] = _is_generated

    def find(self, text: str) -> Iterator[Secret]:
        for match in re.finditer(self.pattern, text, re.ASCII):
            if self.accepts(match[1]) and not _is_blob_id(match):
                yield Secret(self.kind, *match.span(1))


def _token(kind: str, cues: str, shape: str) -> _SecretRule:
    """A rule for tokens whose issuer gave them a prefix of their own."""
    return _SecretRule(kind, tuple(cues.split()), rf"(?:(?<![\w-])|(?<=\\[nt]))({shape})")


_PLACEHOLDER = (
    r"(?i)^[$%{\[(*]|[<>…]|\$[{(]|\{\{|\.\.\.|\*\*\*|xxxx|0{8}"
    r"|example|placeholder|redacted|change[-_]?(?:me|it)|dummy|(?<![a-z])your(?![a-z])"
)
# Short words joined by punctuation: `prod-db-password-v2`, `DB_PASSWORD`.
_WORD = r"(?:[A-Z]?[a-z]{1,14}\d{0,3}|[A-Z]{1,14}\d{0,3}|\d{1,4})"
_WORDS = rf"{_WORD}(?:[-_./:]{_WORD})*"
# Where a credential is kept: a URL, a path, a call, a variable or an address.
_REFERENCE = r"://|^[~./]|^arn:|^[\w.]+[(\[]|^[A-Z\d]+(?:_[A-Z\d]+)+$|@[\w-]+\.[a-z]{2}"
# What prose says about passwords: `argon2id`, `sha256-hashed`, `16+`, `secret/prod/db2`.
_TERM = (
    r"(?i:(?:argon2|pbkdf2|sha|md5|aes|rsa|base64|utf|oauth|1password|scram)[\w-]{0,12})"
    r"|\d+\+?-?[a-z-]+|[a-z\d_-]+(?:[/.:#][a-z\d_-]+)+|[a-z\d]+(?:[-_][a-z\d]+){2,}"
)

_QUOTE = r"""(?:\\?["'`]|\*\*)?"""
_IS = r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}){1,4}?)? (?:is|was)(?: now| still)?:? "
_ASSIGNED = rf"{_QUOTE}(?:[ \t]{{0,20}}(?::=|=>|[:=]){_QUOTE}[ \t]{{0,20}}|{_IS}){_QUOTE}"
_BREAK = r"(?:\s|\\[nr])"

_RULES = (
    _SecretRule(
        "private key",
        ("private key",),
        rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----"
        rf"(?:{_BREAK}++[\w-]{{1,20}}: [^\n\\]{{1,80}}+){{0,4}}"
        rf"(?:{_BREAK}*+[A-Za-z\d+/=]{{20,}}+)++"
        rf"(?:(?:{_BREAK}++[A-Za-z\d+/=]++){{0,2}}{_BREAK}*+-----END [A-Z ]{{1,40}}-----)?)",
        bool,
    ),
    _token("age secret key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z\d]{58}"),
    _SecretRule(
        "AWS access key", ("akia", "asia"), r"\b((?:AKIA|ASIA)[A-Z\d]{16})\b", _is_filled_in
    ),
    _token("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z\d]{30,}"),
    _token("GitHub token", "github_pat_", r"github_pat_\w{40,}"),
    _token("GitLab token", "glpat- glrt- gldt- glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    _token("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[\w-]{16,}"),
    _token("Stripe key", "_live_ _test_", r"[sr]k_(?:live|test)_[A-Za-z\d]{16,}"),
    _token("Google key", "aiza gocspx- ya29.", r"(?:AIza|GOCSPX-|ya29\.)[\w-]{28,}"),
    _token("API key", "sk-", r"sk-[\w-]{20,}"),
    _token("API key", "gsk_ xai- whsec_", r"(?:gsk_|xai-|whsec_)[A-Za-z\d]{32,}"),
    _token("Hugging Face token", "hf_", r"hf_[A-Za-z\d]{34,}"),
    _token("npm token", "npm_", r"npm_[A-Za-z\d]{36,}"),
    _token("PyPI token", "pypi-", r"pypi-Ag[\w-]{50,}"),
    _token("Docker token", "dckr_pat_", r"dckr_pat_[\w-]{24,}"),
    _token("DigitalOcean token", "_v1_", r"do[opr]_v1_[a-f\d]{64}"),
    _token("Shopify token", "shpat_ shpss_", r"shp(?:at|ss)_[a-f\d]{32}"),
    _token("HashiCorp Vault token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    _token("SendGrid key", "sg.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    _token("JSON web token", "eyj", r"eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{16,}"),
    _SecretRule(
        "webhook address",
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)"
        r"/([\w-]{20,})",
    ),
    _SecretRule(
        "password in a URL", ("://",), r"://[^\s/:@]{0,100}+:([^\s/]{3,200})@\w", _is_url_password
    ),
    _SecretRule(
        "authorization header",
        ("bearer ", "authorization"),
        rf"(?i:\bbearer|authorization{_QUOTE}: ?{_QUOTE}(?:basic|token)) ([\w+/=.~-]{{15,}}[\w=])",
        lambda value: _is_generated(value) and not value.isalpha(),
    ),
    _SecretRule(
        "password",
        ("pass", "pwd"),
        rf"(?i:pass(?:word|wd|phrase)|_pass|pwd){_ASSIGNED}"
        r"""([^\s"'`,;\\]{5,200}[^\s"'`,;\\.:?)\]}])""",
        _is_password,
    ),
    _SecretRule(
        "key or token",
        ("secret", "token", "key"),
        r"(?i:secret|token|secret_key_base"
        r"|(?:api|app|access|account|auth|secret|private|signing|encryption|master)[-_ ]?key)"
        rf"{_ASSIGNED}([\w+/=.~!@#$%^&*-]{{15,}}[\w+/=])",
        _is_key,
    ),
)
