"""The English that reading a claim depends on. Sets named in capitals hold stems, unless noted."""

import functools
from typing import NamedTuple

from mpfs.text import wording
from mpfs.text.wording import listed

_IRREGULAR = """written:write kept:keep built:build rebuilt:rebuild sent:send held:hold taken:take
made:make given:give shown:show drawn:draw done:do led:lead"""
PARTICIPLES = dict(pair.split(":") for pair in _IRREGULAR.split())
"""The verb of each, which no stemmer finds."""


def stem(word: str) -> str:
    """The stem of a word in lower case. "Kept" has that of "keep"."""
    return wording.stem(PARTICIPLES.get(word, word))


_SYNONYM_GROUPS = """
    database db, repository repo, config configuration configure, document doc documentation,
    dependency dep, directory folder dir, environment env, application app, lint linter,
    format formatter, own owner ownership, maintain maintainer, review reviewer,
    approve approver signoff, deploy ship rollout, authenticate auth, email mail,
    delete remove purge erase wipe prune, start begin kick launch, end finish, talk communicate,
    reserve reservation, indent indentation, expire expiry expiration,
    retain retention, timeout deadline, answer respond response reply, function func,
    parameter param, message msg, admin administrator, developer engineer, error failure,
    retry attempt, character char, compile compiler, bundle bundler, schedule scheduler,
    encrypt encryption, notify notification, verify verification, image picture photo,
    ticket issue, replica instance, show display
"""
_SYNONYMS = {
    stem(word): stem(group.split()[0])
    for group in _SYNONYM_GROUPS.split(",")
    for word in group.split()
}


@functools.lru_cache(maxsize=50_000)
def term(word: str) -> str:
    """The stem that `word` shares with its commonest synonyms."""
    base = stem(word)
    return _SYNONYMS.get(base, base)


def _terms(words: str) -> frozenset[str]:
    return frozenset(map(term, words.split()))


# Whole words, not stems.
AUXILIARIES = listed(
    """is are was were be been am do does did has have had will would shall should must can could
    may might"""
)
PREPOSITIONS = listed(
    """of in on at to from for by with as into via per through over under above below across within
    inside outside between during against behind onto about around using"""
)
CONDITIONS = listed("if when whenever unless until once while where except")
DETERMINERS = listed(
    "a an the e.g i.e etc this that these those its their our your my his her each every all"
)
PRONOUNS = listed("it they them which we you i us me he she there here who what")
FILLER = listed(
    """and or but so then than also too just very really always still now currently please only any
    being having both either own such up out down more less fewer least most everywhere anymore ever
    already instead actually simply exactly usually generally normally roughly approximately again
    other same like later newer else one s well even yet some ne"""
)
SKIPPED = DETERMINERS | PRONOUNS | FILLER | AUXILIARIES
MINIMUM = listed("minimum min least above later newer")
MAXIMUM = listed("maximum max most cap capped ceiling under below exceed exceeds fewer")
PERMISSIONS = listed("may can could allowed fine ok okay permitted acceptable free")
NUMBERED = listed(
    "pep rfc adr iso issue ticket pr bug section chapter step phase figure fact note item rule"
)
"""A number after one of these is a name."""
PAST = listed("was were had did previously formerly originally yesterday")

NEGATIONS = listed(
    """not no never nor none cannot nothing nobody neither avoid avoids avoided avoiding stopped
    skip skips skipped without optional unnecessary nicht kein keine keinen keinem keiner nie
    niemals pas jamais nunca não niet geen не нет 不 没 别 ない ません 禁止"""
)
# These deny only as a clause's verb: "pushes are blocked", but not "blocked pushes".
PASSIVE_NEGATIONS = listed(
    """forbidden banned prohibited disallowed blocked disabled deprecated dropped discouraged
    rejected refused off unsupported retired"""
)
ACTIVE_NEGATIONS = listed(
    "forbid forbids ban bans prohibit prohibits disallow disable hate hates dislike dislikes"
)

WARNINGS = listed(
    """mistake mistakes pitfall pitfalls bad wrong anti antipatterns donts forbidden banned
    prohibited deprecated obsolete legacy old rejected alternatives example examples"""
)
"""Under a heading with one of these, a line may be what not to do."""

LIGHT = _terms(
    """use need require want like prefer allow permit fine ok okay acceptable enough mandatory limit
    cap maximum max minimum min size length long total number amount value equal count budget last
    valid retain expire ttl lifetime available thing way team project repository codebase code file
    standard version sure following important time itself everyone
    interval frequency cadence period duration"""
)
"""Words that two statements of one claim seldom share, and that tell no two subjects apart."""

LIGHT_VERBS = _terms(
    """run live go get put set keep stay store hold host serve make happen occur take place work
    manage handle base define locate write build generate power provide do done enable turn switch
    move upgrade downgrade change migrate raise lower increase reduce bump pin target exist appear
    come choose standardize adopt follow rely remain exceed ensure remember note start listen reach
    give create call name send drop belong sit persist save"""
)
"""The same, but only as verbs: "the build" is a subject."""

VERBS = _terms(
    """use run live go get put set keep stay store hold host serve make need require want like
    prefer allow take work manage handle write build generate last expire listen own support include
    depend accept return send read retry poll wait fail talk open close deploy release cut commit
    merge push log cache add edit delete install start end mock show track ship publish call check
    approve sign pass contain pay process default time target follow report exchange speak connect
    create block indent format lint test import export update enable disable throw raise catch
    rebase squash name prefix sort mark pin bump hash encrypt validate guarantee maintain lead
    review share happen change undo restore rotate rebuild leave ask give sit come belong point map
    provide expose emit load save render"""
)
SEVERAL = _terms(
    """support include depend accept contain block add show translate expose offer provide export
    import integrate emit cover pay like love know speak learn visit mention"""
)
"""Verbs that hold of many values at once: supporting Linux does not rule out macOS."""

ATTRIBUTES = _terms(
    """default format strategy mode policy branch name region level language owner manager lead
    provider vendor tool framework library engine backend driver algorithm encoding license editor
    shell theme color timezone zone currency prefix suffix separator delimiter host hostname
    domain url address endpoint path directory bucket channel queue topic image runtime convention
    gateway versioning command version backoff style scheme protocol method type key contact lint
    runner registry platform system database"""
)
"""Nouns that have one value: two facts that say what "the format" is must agree."""


# Families: words that are alternatives to each other, so that choosing one turns the others down.
# A member's spellings are joined by `=`, and its words by `_`. One with a capital is also a plain
# word, and counts only where it is written as a name. After the colon come words for the family's
# job, which add nothing to a claim that names a member.

# A project has one of each, so "use npm" contradicts "use pnpm" with no more said.
_TOOLS = """
npm pnpm yarn bun : package manager dependency install javascript js node
pip poetry uv pipenv pdm conda hatch : package manager dependency install
cocoapods carthage spm=swift_package=swiftpm : package manager dependency
maven=mvn gradle bazel sbt Ant : tool
cmake meson autotools bazel : tool system
webpack vite esbuild rollup parcel rspack turbopack : bundle
flake8 pylint ruff : lint
black yapf autopep8 ruff : format
eslint biome tslint oxlint : lint
prettier biome dprint : format
mypy pyright pyre : type check checker
jest vitest mocha jasmine ava : test runner framework
pytest unittest nose : test runner framework
rspec minitest : test runner framework
playwright cypress selenium puppeteer webdriverio : test browser
jenkins circleci buildkite travis teamcity github_actions gitlab_ci azure_pipelines : ci pipeline
terraform pulumi cloudformation cdk opentofu bicep : infrastructure
argocd=argo_cd=argo Flux=fluxcd spinnaker : deploy
jira Linear asana trello youtrack Shortcut github_issues : ticket track tracker
sentry rollbar bugsnag honeybadger crashlytics : error crash report track
pagerduty opsgenie victorops : page alert
dependabot renovate : dependency update
alembic flyway liquibase goose dbmate sqitch : schema tool
redux zustand mobx jotai Recoil pinia vuex : state
hilt koin dagger guice : dependency inject
sphinx mkdocs docusaurus vitepress mdbook : document
launchdarkly unleash flagsmith statsig : feature flag
vim neovim=nvim emacs vscode=vs_code intellij pycharm Sublime Zed Helix : editor ide
tab=tabs space=spaces : indent
"""
# One subject has one of each.
_CHOICES = """
postgres=postgresql=pg mysql mariadb sqlite mongodb=mongo dynamodb cassandra cockroachdb oracle
  sql_server=mssql redis valkey memcached clickhouse bigquery snowflake redshift duckdb timescaledb
  influxdb elasticsearch opensearch solr meilisearch algolia s3 gcs firestore spanner
  : datastore database
kafka rabbitmq nats sqs pulsar kinesis activemq pubsub redis : broker bus
celery sidekiq resque rq dramatiq bullmq Temporal airflow dagster prefect cron : job
aws=amazon_web gcp=google_cloud azure heroku vercel netlify cloudflare digitalocean hetzner fly.io
  Render fastly cloudfront akamai github_pages : cloud provider
kubernetes=k8s Nomad ecs Swarm Lambda fargate cloud_run : platform
ansible Helm Chef Puppet kustomize capistrano :
docker podman : container
nginx Apache caddy haproxy traefik Envoy : proxy server
github gitlab bitbucket gitea gerrit :
Slack Teams discord mattermost zulip : chat
Notion confluence google_docs : wiki
datadog prometheus new_relic honeycomb splunk loki cloudwatch dynatrace jaeger Tempo zipkin :
stripe adyen braintree paypal Paddle mollie : provider
sendgrid postmark mailgun ses mailchimp Resend : provider
auth0 okta keycloak cognito Clerk : provider
Vault=hashicorp_vault secrets_manager=aws_secrets sops doppler 1password parameter_store :
React vue angular svelte Solid Ember preact htmx Flutter react_native swiftui uikit
  jetpack_compose xamarin : framework
django flask fastapi Rails Express fastify nestjs Spring laravel Phoenix axum actix : framework
prisma drizzle typeorm sequelize knex sqlalchemy peewee hibernate jooq diesel sqlx : orm
tailwind bootstrap sass=scss css_modules styled_components Emotion : css
Requests httpx aiohttp urllib3 axios : http library
python java kotlin Go=golang Rust ruby php typescript javascript Swift scala elixir perl c# c++
  haskell dart : language
node=nodejs=node.js deno bun : runtime
bash zsh Fish powershell : shell
ubuntu debian alpine centos fedora rhel distroless :
json xml yaml=yml toml csv protobuf avro parquet msgpack ini markdown :
REST grpc graphql soap thrift mqtt amqp websocket=websockets http https coap : protocol
tcp udp :
jwt=jwts saml basic_auth : token
semantic=semver calendar=calver : versioning
bcrypt scrypt argon2=argon2id pbkdf2 md5 sha1 sha256 sha512 : algorithm
mit gpl agpl lgpl bsd mpl Apache=apache-2.0 proprietary : license
snake_case camelcase=camel_case pascalcase=pascal_case kebab_case screaming_snake : case
uppercase=upper_case lowercase=lower_case title_case sentence_case :
utc=gmt local_time cet est=eastern pst=pacific : timezone zone
lf crlf :
underscores=underscore hyphens=hyphen=dashes=dash :
english german french spanish japanese chinese dutch portuguese italian : language
british american :
eur=euro=euros usd=dollars gbp chf jpy : currency
monday=mondays tuesday=tuesdays wednesday=wednesdays thursday=thursdays friday=fridays
  saturday=saturdays sunday=sundays weekday=weekdays weekend=weekends : day
january february March april May june july august september october november december :
morning=mornings afternoon=afternoons evening=evenings :
hour day week month quarter year :
exponential linear_backoff fixed=constant : backoff delay
trunk_based git_flow=gitflow github_flow : development
stdout stderr syslog :
main=trunk master develop :
squash=squashed rebase=rebased merge_commit=merge_commits fast_forward :
debug info warn=warning ERROR TRACE : level
GET POST PUT PATCH DELETE : method
integer=integers=int float=floats=floating decimal=decimals string=strings uuid=uuids ulid=ulids :
cursor=cursors=keyset offset=offsets :
red green blue yellow orange purple white grey=gray :
"""
_OPPOSITES = """
before after, true false, public private internal, synchronous=synchronously=sync
asynchronous=asynchronously=async, automatic=automatically manual=manually=by_hand,
include=includes=included=inclusive exclude=excludes=excluded=exclusive, ascending descending,
newest=latest oldest=earliest, absolute relative, singular plural, single double multi, soft hard,
dark light, open closed, opt_in=opted_in opt_out=opted_out, short=brief=concise=terse
verbose=detailed, eager=eagerly lazy=lazily, static=statically dynamic=dynamically, stateful
stateless, strict loose=lenient, optimistic pessimistic, parallel=concurrently
sequential=sequentially=serially=serial, server_side client_side, read_only=readonly
read_write=writable=writeable, monorepo polyrepo, local=locally remote=remotely, left right,
top bottom, named default_export=default_exports, explicit=explicitly implicit=implicitly,
shared dedicated=separate, formal informal=casual, imperative past_tense, horizontal=horizontally
vertical=vertically, allowlist=whitelist denylist=blacklist=blocklist, big_endian little_endian,
longitude latitude, half_up half_even, metric imperial, online offline,
encrypted plaintext=plain_text
"""
# These say which thing is meant. Facts about different members never meet.
_PLACES = """
production=prod staging development sandbox preview qa canary demo ci local=locally
ios android web desktop watchos
linux macos=mac windows
frontend=front_end backend=back_end
unit integration e2e=end_to smoke
"""


class Family(NamedTuple):
    kind: str
    """`tool`, `choice`, `opposite` or `place`."""
    number: int
    job: frozenset[str]

    @property
    def topic(self) -> str:
        return f"<{self.number}>"


class Member(NamedTuple):
    term: str
    families: tuple[Family, ...]
    needs_capital: bool


def _members() -> dict[str, Member]:
    lines = [
        *(("tool", line) for line in _TOOLS.splitlines()),
        *(("choice", line) for line in _CHOICES.replace("\n  ", " ").splitlines()),
        *(("opposite", line) for line in _OPPOSITES.split(",")),
        *(("place", line) for line in _PLACES.splitlines()),
    ]
    members: dict[str, Member] = {}
    for number, (kind, line) in enumerate(lines):
        names, _, job = line.partition(":")
        family = Family(kind, number, frozenset(map(term, job.split())))
        for name in names.split():
            spellings = name.split("=")
            first = term(spellings[0].lower())
            for spelling in spellings:
                known = members.get(spelling.lower(), Member(first, (), not spelling.islower()))
                members[spelling.lower()] = known._replace(families=(*known.families, family))
    return members


MEMBERS = _members()
"""By spelling, in lower case."""
