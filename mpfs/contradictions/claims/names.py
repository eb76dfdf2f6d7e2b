"""The few names whose standing to each other no comparison of words can show."""

from mpfs.text.dates import MONTHS
from mpfs.text.wording import listed, words

# A project has one of each line, so "use npm" contradicts "use pnpm" with no more said.
_TOOLS = """
npm pnpm yarn bun
pip poetry uv pipenv pdm conda
cocoapods carthage swiftpm
maven gradle bazel sbt
cmake meson autotools
webpack vite esbuild rollup rspack turbopack
flake8 pylint ruff black yapf autopep8
eslint biome tslint oxlint
mypy pyright pyre
jest vitest mocha jasmine
pytest unittest
rspec minitest
playwright cypress selenium puppeteer webdriverio
jenkins circleci buildkite travis teamcity
terraform pulumi cloudformation opentofu
jira asana trello youtrack
sentry rollbar bugsnag honeybadger crashlytics
pagerduty opsgenie victorops
dependabot renovate
alembic flyway liquibase dbmate sqitch
redux zustand mobx jotai pinia vuex
hilt koin dagger guice
sphinx mkdocs docusaurus vitepress mdbook
tabs spaces
"""
TOOLS = {name: f"<{line.split()[0]}>" for line in _TOOLS.splitlines() for name in line.split()}
"""By a tool's name, a term that it shares with its rivals."""
CHECKERS = frozenset(TOOLS[name] for name in ("ruff", "eslint", "mypy"))
"""Of these, a project may run several."""

_DAYS = listed("monday tuesday wednesday thursday friday saturday sunday")
TIMES = {day + plural: "<day>" for day in _DAYS for plural in ("", "s")}
TIMES |= dict.fromkeys(MONTHS, "<month>")

NUMBERED = listed("rfc pep adr issue ticket pr section chapter")
"""After these a number is a name, of which a text may cite many."""

PLACES = listed("""
production prod staging development dev sandbox preview qa canary demo ci local ios android web
desktop linux macos windows frontend backend unit integration e2e
""")
"""These say where a statement holds, and are never its value."""


def places_in(label: str) -> frozenset[str]:
    return PLACES.intersection(words(label))
