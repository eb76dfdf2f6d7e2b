"""The files that a rule is about, as `applies_to` globs: those that it or its heading names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from mpfs.text import outline

_PATH = r"(?<![\w/:.@~$<>{}*-])/?(?:\./)?((?:[\w.*-]+/)*+[\w.*-]*+)(?![/<{(:]\S)"
_TEST_FILES = {
    "tests/": r"(?:^|/)tests/",
    "test/": r"(?:^|/)test/",
    "__tests__/": r"(?:^|/)__tests__/",
    "spec/": r"(?:^|/)spec/.*_spec\.rb$",
    "*.test.*": r"\.test\.\w+$",
    "*.spec.*": r"\.spec\.\w+$",
    "*_test.*": r"_test\.\w+$",
    "test_*.py": r"(?:^|/)test_[^/]*\.py$",
    "*Test.*": r"[a-z]Test\.\w+$",
    "*Tests.*": r"[a-z]Tests\.\w+$",
}
_ON_TESTS = r"(?i)\btest(?:s|ing)?\b|テスト|테스트|测试"
_WRITING_TESTS = r"(?i)\b(?:writ|add|creat)\w* (?:\w+ ){0,2}tests?\b|\btest files?\b"
# A folder with more than this share of the files is the project, not a part of it.
_SHARE_IN_TEXT = 0.2
_SHARE_IN_HEADING = 0.5
_FEW_FILES = 20
_MOST_NAMESAKES = 3
_MOST = 12


class Tree:
    """The repository's files, by which a path is told from other words with dots and slashes."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = list(files)
        self._sizes: Counter[str] = Counter()
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._test_globs: list[str] | None = None
        for file in self._files:
            self._sizes["*." + file.rpartition(".")[2]] += 1
            path = file
            while path:
                above, _, name = path.rpartition("/")
                if path not in self._sizes:
                    self._by_name[name].append(path)
                self._sizes[path] += 1
                path = above
        self._is_file = set(self._files)

    def named_in(self, content: str, *, is_command: bool) -> list[str]:
        """The globs for a fact: from its text, and from the nearest heading that names any.

        A rule under a heading about tests is for test files, unless it is about a command.
        """
        trail, body = outline.split(content)
        prose = re.sub(r"(?s)```.*?(?:```|\Z)", "", body)
        naming = [step for step in trail if self._globs(step, 1, "")]
        nearest = self._globs(naming[-1], 1, "") if naming else []
        base = nearest[0].removesuffix("**") if nearest and nearest[0].endswith("/**") else ""
        found = self._globs(prose, _SHARE_IN_TEXT, base)
        if naming and (not found or naming[-1] == trail[-1]):
            share = _SHARE_IN_TEXT if outline.is_sentence(naming[-1]) else _SHARE_IN_HEADING
            found = self._globs(naming[-1], share, "") + found
        if not naming and not is_command and _is_on_tests(trail, prose):
            found += self._tests()
        folders = [glob.removesuffix("**") for glob in found if glob.endswith("/**")]
        covered = {g for g in found for f in folders if g.startswith(f) and g != f"{f}**"}
        return [glob for glob in dict.fromkeys(found) if glob not in covered][:_MOST]

    def _globs(self, text: str, share: float, base: str) -> list[str]:
        found = []
        most = max(share * len(self._files), _FEW_FILES)
        text = re.sub(r"(?<!\w)\w++://\S+|\]\([^()]*\)|\*\*(?![/`])(?<![/`]\*\*)", " ", text)
        for number, piece in enumerate(text.split("`")):
            is_code = number % 2 == 1
            if is_code and " " in piece.strip():
                continue  # a command, whose arguments are only an example
            for word in re.findall(_PATH, piece, re.ASCII):
                word = word.rstrip(".")
                is_whole = is_code and word == piece and ("-" in word or "_" in word)
                if "/" in word or "." in word or (is_whole and word in self._sizes):
                    found += self._resolved(word, is_code, most, base)
        return found

    def _resolved(self, word: str, is_code: bool, most: float, base: str) -> list[str]:
        if "*" in word:
            return [word] if self._is_narrow_glob(word, is_code, most) else []
        path = word.rstrip("/")
        known = [each for each in (base + path, path) if each in self._sizes][:1]
        if not known and (is_code or "/" in path):
            namesakes = self._by_name.get(path.rpartition("/")[2], [])
            known = [each for each in namesakes if each.endswith(f"/{path}")]
            if len(known) > _MOST_NAMESAKES:
                is_rare = sum(self._sizes[each] for each in known) <= most
                return [f"**/{word}" if "/" in path else word] if is_rare else []
        if not known:  # it may be made later, or be ignored by git
            is_path = word.endswith("/") or re.search(r"/[\w-]+(?:\.[a-z]\w*)+$", word)
            return [word] if is_code and is_path and re.match(r"\.?\w", word) else []
        return [self._glob_of(each) for each in known if self._sizes[each] <= most]

    def _glob_of(self, path: str) -> str:
        escaped = re.sub(r"[][*?{}]", r"\\\g<0>", path)
        if path not in self._is_file:
            return f"{escaped}/**"
        has_namesake = "/" not in path and len(self._by_name[path]) > 1
        return f"/{escaped}" if has_namesake else escaped

    def _is_narrow_glob(self, glob: str, is_code: bool, most: float) -> bool:
        folder, _, name = glob.rpartition("/")
        if not is_code or not (folder.strip("*/") or re.search(r"\*.*\.[a-z]\w*$", name)):
            return False
        if re.search(r"\w", name.rpartition(".")[0]):
            return True
        fixed = glob.partition("*")[0].rpartition("/")[0]
        sizes = [self._sizes[part] for part in (fixed, name) if part in self._sizes]
        return min(sizes, default=0) <= most

    def _tests(self) -> list[str]:
        """The few globs that cover this repository's tests."""
        if self._test_globs is None:
            left = [file for file in self._files if re.search("(?i)test|spec", file)]
            self._test_globs = []
            for glob, pattern in _TEST_FILES.items():
                rest = [file for file in left if not re.search(pattern, file)]
                if 20 * (len(left) - len(rest)) > len(left):
                    self._test_globs.append(glob)
                left = rest
        return self._test_globs


def _is_on_tests(trail: outline.Trail, prose: str) -> bool:
    label = re.search(r"(?m)^.{0,40}[:：]\**$", prose)
    subjects = [step for step in trail[-2:] if not outline.is_sentence(step)]
    is_titled = re.search(_ON_TESTS, " ".join([*subjects, label[0] if label else ""]))
    return bool(is_titled or (len(prose) < 400 and re.search(_WRITING_TESTS, prose)))
