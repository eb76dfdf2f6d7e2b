"""The English that reading a claim depends on. Sets named in capitals hold stems, unless noted."""

import functools

from mpfs.contradictions.claims.stems import stem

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


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Whole words, not stems.
AUXILIARIES = _words(
    """is are was were be been am do does did has have had will would shall should must can could
    may might"""
)
PREPOSITIONS = _words(
    """of in on at to from for by with as into via per through over under above below across within
    inside outside between during against behind onto about around using"""
)
CONDITIONS = _words("if when whenever unless until once while where except")
DETERMINERS = _words(
    "a an the e.g i.e etc this that these those its their our your my his her each every all"
)
PRONOUNS = _words("it they them which we you i us me he she there here who what")
FILLER = _words(
    """and or but so then than also too just very really always still now currently please only any
    being having both either own such up out down more less fewer least most everywhere anymore ever
    already instead actually simply exactly usually generally normally roughly approximately again
    other same like later newer else one s well even yet some ne"""
)
SKIPPED = DETERMINERS | PRONOUNS | FILLER | AUXILIARIES
MINIMUM = _words("minimum min least above later newer")
MAXIMUM = _words("maximum max most cap capped ceiling under below exceed exceeds fewer")
PERMISSIONS = _words("may can could allowed fine ok okay permitted acceptable free")
NUMBERED = _words(
    "pep rfc adr iso issue ticket pr bug section chapter step phase figure fact note item rule"
)
"""A number after one of these is a name."""
PARTICIPLES = _words("written kept built rebuilt sent held taken made given shown drawn done led")
PAST = _words("was were had did previously formerly originally yesterday")

NEGATIONS = _words(
    """not no never nor none cannot nothing nobody neither avoid avoids avoided avoiding stopped
    skip skips skipped without optional unnecessary nicht kein keine keinen keinem keiner nie
    niemals pas jamais nunca não niet geen не нет 不 没 别 ない ません 禁止"""
)
# These deny only as a clause's verb: "pushes are blocked", but not "blocked pushes".
PASSIVE_NEGATIONS = _words(
    """forbidden banned prohibited disallowed blocked disabled deprecated dropped discouraged
    rejected refused off unsupported retired"""
)
ACTIVE_NEGATIONS = _words(
    "forbid forbids ban bans prohibit prohibits disallow disable hate hates dislike dislikes"
)

WARNINGS = _words(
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

SOLE = _terms("own lead manage approve maintain review responsible contact")
"""Verbs whose subject is one party, so that another name is another answer."""

ATTRIBUTES = _terms(
    """default format strategy mode policy branch name region level language owner manager lead
    provider vendor tool framework library engine backend driver algorithm encoding license editor
    shell theme color timezone zone currency prefix suffix separator delimiter host hostname
    domain url address endpoint path directory bucket channel queue topic image runtime convention
    gateway versioning command version backoff style scheme protocol method type key contact lint
    runner registry platform system database"""
)
"""Nouns that have one value: two facts that say what "the format" is must agree."""
