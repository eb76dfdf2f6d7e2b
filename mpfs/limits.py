"""Size limits, set well above real use. `docs/guarantees.md` lists them for users."""

FACT_BYTES = 1024 * 1024
HISTORY_BYTES = 8 * FACT_BYTES  # escapes and indents make a record larger than its fact
CONTENT_CHARS = 100_000
YAML_DEPTH = 20
YAML_NODES = 20_000  # counted with every alias expanded
KEY_CHARS = 1_000
PATHS = 500  # in one fact's `about`, `applies_to` or `before`, or in `[knowledge]`
PATH_CHARS = 1_000  # of a path, a glob or a command pattern
GLOB_CHOICES = 256  # that the braces of one glob stand for
GLOB_CHARS = 20_000  # in all the globs that one fact's stand for
COMMAND_CHARS = 100_000  # of a shell command; the rest is not read
QUERY_CHARS = 4 * 1024 * 1024
REQUEST_BYTES = 16 * 1024 * 1024
RECORD_BYTES = 8 * 1024 * 1024
SETTINGS_BYTES = 256 * 1024
DOCUMENT_BYTES = 1024 * 1024
IMPORT_BYTES = 256 * 1024 * 1024
TRANSCRIPT_BYTES = 256 * 1024 * 1024
REPLY_BYTES = 1024 * 1024
QUEUED_TURNS = 1_000
CHECKS = 2_000  # that are enforced at once, of all vaults together
CHECKS_OF_A_FACT = 50
CHECKED_BYTES = 1024 * 1024  # of a file whose text is checked
REGEX_CHARS = 4_000
REGEX_SECONDS = 0.25  # for one regex on one text, and as much again for each 250,000 characters
