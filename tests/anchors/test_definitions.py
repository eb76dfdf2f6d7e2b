"""Definitions in each language: what they are called, and what counts as a change to one."""

import pytest

from mpfs import UsageError
from mpfs.anchors import definitions, parts

BLOB = "0" * 40
SOURCES = {
    "a.py": """\
import os

LIMIT = 10  # per host
LOW, HIGH = 1, 2
ONE = UNO = 1
if os.name == "nt":
    SHELL = "cmd"
else:
    SHELL = "sh"


class Pool:
    size: int = 4

    @retry(times=3)
    async def connect(self):
        local = 5

        def backoff():
            return local
    # between methods

    @property
    def idle(self):
        return 6

    @idle.setter
    def idle(self, value):
        self.spare = 7
""",
    "a.js": """\
export const LIMIT = 10, OTHER = 11;
const options = { retries: 3, "max-age": 60, hook() { return 12; } };
export class Pool {
  static size = 4;
  #secret = 13;
  async connect() { const local = 5; const backoff = () => <b>14</b>; }
}
Pool.prototype.close = function () { return 15; };
module.exports.open = () => 16;
export default { port: 8080 };
""",
    "a.ts": """\
export const LIMIT: number = 10;
export interface Options { retries: 3; open(): void }
type Id = string;
enum Mode { Fast, Slow = 12 }
namespace Db { export function ping() { return <number>13; } }
export function open(a: string): void;
export function open(a: any) { return 14; }
@Injectable("root")
export class Pool {
  private size = 4;
  @Retry(15)
  connect(): void { const local = 5; }
}
""",
    "a.tsx": "export const Button = (p: Props) => <button>{10}</button>;\n",
    "a.go": """\
package db

const Limit = 10

const (
	Fast = iota
	Slow
)

var (
	a  = 11
	bb = "x  y"
)

type Pool[T any] struct {
	size int
}

type Closer interface{ Close() error }

// Connect dials.
func (p *Pool[T]) Connect() error { var local = 5; return nil }

func Open() int { return 12 }
""",
    "a.rs": """\
pub const LIMIT: u32 = 10;
#[derive(Debug)]
/// A pool.
pub struct Pool<T> { size: T }
enum Mode { Fast, Slow }
impl<T> Pool<T> {
    #[retry(3)]
    pub fn connect(&self) -> u32 { let local = 5; local }
}
impl<T> Drop for Pool<T> { fn drop(&mut self) { close(11) } }
trait Dial { fn dial(&self); }
mod tests { fn works() {} }
macro_rules! pool { () => { 12 } }
""",
    "A.java": """\
package db;

public class Pool {
    static final int LIMIT = 10;
    Pool() { size = 4; }
    @Retry(3)
    void connect() { int local = 5; }
    void connect(int timeout) { wait(11); }
    enum Mode { FAST, SLOW }
    record Lease(int id) {}
}
""",
}
NAMES = {
    "a.py": "LIMIT LOW HIGH ONE UNO SHELL Pool Pool.size Pool.connect Pool.connect.backoff "
    "Pool.idle",
    "a.js": "LIMIT OTHER options options.retries options.max-age options.hook Pool Pool.size "
    "Pool.#secret Pool.connect Pool.connect.backoff Pool.close open default default.port",
    "a.ts": "LIMIT Options Options.retries Options.open Id Mode Mode.Fast Mode.Slow Db Db.ping "
    "open Pool Pool.size Pool.connect",
    "a.tsx": "Button",
    "a.go": "Limit Fast Slow a bb Pool Pool.size Closer Closer.Close Pool.Connect Open",
    "a.rs": "LIMIT Pool Pool.size Mode Mode.Fast Mode.Slow Pool.connect Pool.drop Dial Dial.dial "
    "tests tests.works pool",
    "A.java": "Pool Pool.LIMIT Pool.Pool Pool.connect Pool.Mode Pool.Mode.FAST Pool.Mode.SLOW "
    "Pool.Lease",
}


def changed_by(path, new):
    """The names that are stale once the file reads `new`."""
    anchors = {name: f"{path}::{name}" for name in NAMES[path].split()}
    records = {n: str(parts.select(a, BLOB, SOURCES[path]).record) for n, a in anchors.items()}
    return {n for n, anchor in anchors.items() if parts.state(anchor, records[n], new) != "same"}


@pytest.mark.parametrize("path", SOURCES)
def test_names(path):
    found = definitions.of(path, SOURCES[path])
    assert (found.names, found.fault) == (NAMES[path].split(), 0)


@pytest.mark.parametrize(
    ("path", "old", "new", "stale"),
    [
        ("a.py", "LIMIT = 10", "LIMIT = 20", "LIMIT"),
        ("a.py", "# per host", "# for each host", ""),
        ("a.py", "import os\n", "import os\nimport re\n\n\ndef first(): ...\n", ""),
        ("a.py", '"sh"', '"bash"', "SHELL"),
        ("a.py", "times=3", "times=4", "Pool Pool.connect"),
        ("a.py", "spare = 7", "spare = 8", "Pool Pool.idle"),
        ("a.py", "    # between methods", "        # inside no more", "Pool"),
        ("a.py", "local = 5", "local = 5   ", ""),
        ("a.js", "OTHER = 11", "OTHER = 12", "OTHER"),
        ("a.js", "retries: 3", "retries: 4", "options options.retries"),
        ("a.js", "return 15", "return 16", "Pool.close"),
        ("a.ts", "export const LIMIT", "const LIMIT", "LIMIT"),
        ("a.ts", "a: string", "a: number", "open"),
        ("a.ts", "Retry(15)", "Retry(16)", "Pool Pool.connect"),
        ("a.ts", '"root"', '"any"', "Pool"),
        ("a.tsx", "10", "11", "Button"),
        ("a.go", "\tSlow\n", "\tMedium\n\tSlow\n", "Slow"),
        ("a.go", "\tSlow\n", "\tSlow\n\tOff\n", ""),
        ("a.go", "a  = 11\n\tbb = ", "a   = 11\n\tccc = 0\n\tbb  = ", ""),
        ("a.go", "x  y", "x y", "bb"),
        ("a.go", "Connect dials", "Connect opens", ""),
        ("a.go", "local = 5", "local = 6", "Pool.Connect"),
        ("a.rs", "(Debug)", "(Clone)", "Pool"),
        ("a.rs", "retry(3)", "retry(4)", "Pool.connect"),
        ("a.rs", "close(11)", "close(12)", "Pool.drop"),
        ("A.java", "static final", "static", "Pool Pool.LIMIT"),
        ("A.java", "wait(11)", "wait(12)", "Pool Pool.connect"),
        ("A.java", "\n    ", "\n        ", "Pool"),
    ],
)
def test_an_edit_makes_stale_just_what_it_touches(path, old, new, stale):
    assert old in SOURCES[path]
    assert changed_by(path, SOURCES[path].replace(old, new)) == set(stale.split())


GAPS = {  # valid code that the grammar lacks, or is likely to lack for some time
    "a.py": "def first[T = int](x: T):\n    return x\n",
    "a.js": "let piped = 1 |> double(%);\n",
    "a.ts": 'export type * from "./x";\nexport interface Box<in out T> {\n  item: T;\n}\n',
    "a.tsx": "function Terms() {\n  return (\n    <p>Terms & conditions, it's R&D</p>\n  );\n}\n",
    "a.go": "func (p *Pool[T]) Map[U any](u U) U {\n\treturn u\n}\n",
    "a.rs": "pub macro twice($a:expr) { $a + $a }\n",
    "A.java": "import module java.base;\n",
}


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("damage", [None, "class ((( {\n", "<<<<<<< HEAD\n=======\n>>>>>>> x\n"])
def test_what_does_not_parse_elsewhere_makes_nothing_stale(path, damage):
    damage = damage or GAPS[path]
    for source in (damage + SOURCES[path], SOURCES[path] + damage):
        assert definitions.of(path, source).fault
        assert changed_by(path, source) == set()


@pytest.mark.parametrize(
    ("path", "old", "new", "stale"),
    [
        ("a.py", "class Pool:", "class Pool[T = int]:", "Pool"),
        ("a.py", "spare = 7\n", "spare = 7\n        a ? b\n", "Pool Pool.idle"),
        ("a.ts", "class Pool {", "class Pool<in out T> {", "Pool"),
        ("a.ts", "local = 5", 'local = f<typeof import("x")>()', "Pool Pool.connect"),
        ("a.tsx", "{10}", "Terms & conditions", "Button"),
        ("a.go", "return 12", "return *new(f(1) + 2)", "Open"),
        ("a.rs", "close(11)", "do yeet 11", "Pool.drop"),
        ("A.java", "wait(11)", "if (o instanceof a.B(int x)) f()", "Pool Pool.connect"),
    ],
)
def test_a_definition_that_holds_a_gap_is_judged_by_its_own_text(path, old, new, stale):
    source = SOURCES[path].replace(old, new)
    assert definitions.of(path, source).fault
    assert changed_by(path, source) == set(stale.split())
    anchor = f"{path}::{stale.split()[-1]}"
    part = parts.select(anchor, BLOB, source)
    assert new.split("\n")[0] in part.text
    assert parts.state(anchor, str(part.record), GAPS[path] + source + GAPS[path]) == "same"
    assert parts.state(anchor, str(part.record), SOURCES[path]) == "modified"


def test_a_label_at_the_margin_does_not_end_a_function_with_a_gap():
    source = "package a\nfunc F() {\n\tp := new(f(1) + 2)\nagain:\n\tg(1)\n}\n"
    assert parts.select("a.go::F", BLOB, source).text == source.partition("\n")[2].strip()


ENUMS = {
    "a.ts": ("enum E { %s }", ", ", "%s"),
    "a.rs": ("enum E { %s }", ", ", "%s"),
    "a.py": ("class E(Enum):\n    %s\n", "\n    ", "%s = enum.auto()"),
    "A.java": ("enum E { %s }", ", ", "%s"),
}


def enum(path, members):
    whole, joint, member = ENUMS[path]
    return whole % joint.join(it if "=" in it else member % it for it in members.split())


@pytest.mark.parametrize(
    ("paths", "old", "new", "state"),
    [
        (ENUMS, "A M", "A B M", "modified"),
        (ENUMS, "A M", "M A", "modified"),
        (ENUMS, "A M", "Renamed M Z", "same"),
        (["a.ts", "a.rs", "a.py"], "A=5 M", "A=6 M", "modified"),
        (["a.ts", "a.rs", "a.py"], "A=5 M", "B A=5 M", "same"),
        (["a.ts", "a.rs", "a.py"], "A=5 M", "Renamed=5 M", "same"),
        (["a.py"], "A M", "_ignore_=[] A M", "same"),
        (["a.ts", "a.rs", "a.py"], "A M=5", "A B M=5", "same"),
        (["a.rs", "A.java"], "A M(b)", "A B M(b)", "same"),
    ],
)
def test_an_implicit_value_is_its_place(paths, old, new, state):
    for path in paths:
        record = parts.select(f"{path}::E.M", BLOB, enum(path, old)).record
        assert parts.state(f"{path}::E.M", str(record), enum(path, new)) == state, path


@pytest.mark.parametrize(
    ("given", "spelled"),
    [
        ("a.py::connect", "a.py::Pool.connect"),
        ("a.rs::Pool::connect", "a.rs::Pool.connect"),
        ("a.go::(*Pool).Connect", "a.go::Pool.Connect"),
        ("A.java::Pool#connect()", "A.java::Pool.connect"),
        ("a.ts::open", "a.ts::open"),
    ],
)
def test_a_name_is_spelled_in_full(given, spelled):
    assert parts.select(given, BLOB, SOURCES[given.partition("::")[0]]).anchor == spelled


@pytest.mark.parametrize(
    ("anchor", "source", "said"),
    [
        ("a.py::conect", SOURCES["a.py"], "a.py defines no conect; it has Pool.connect, "),
        ("a.py::f", "class A:\n  f = 1\nclass B:\n  f = 2\n", "one of a.py::A.f, a.py::B.f"),
        ("a.py::f", "x = 1\ndef (f:\n", "a.py does not parse at line 2"),
        ("a.rb::open", "# db\ndef open\nend\n", "give lines instead, as in a.rb:2"),
        ("a.txt:3-9", "a\nb\nc\n", "from 1 to 3"),
        ("a.txt:3-2", "a\nb\nc\n", "the lower first"),
        ("a.txt:0", "a\n", "from 1 to 1"),
        ("a.txt:2", "a\n\nc\n", "is blank"),
    ],
)
def test_a_refusal_says_what_would_do(anchor, source, said):
    with pytest.raises(UsageError) as refusal:
        parts.select(anchor, BLOB, source)
    assert said in str(refusal.value)


def test_deep_nesting_is_no_trouble():
    source = "const a = " + "{b: " * 3000 + "1" + "}" * 3000 + ";\n"
    assert definitions.of("a.js", source).names[:2] == ["a", "a.b"]
