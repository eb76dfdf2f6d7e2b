"""Words that are alternatives to each other, so that choosing one turns the others down.

A member's spellings are joined by `=`, and its words by `_`. One with a capital is also a plain
word, and counts only where it is written as a name. After the colon come words for the family's
job, which add nothing to a claim that names a member.
"""

from typing import NamedTuple

from mpfs.contradictions.claims.vocabulary import term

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


def _read() -> dict[str, Member]:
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


MEMBERS = _read()
"""By spelling, in lower case."""
