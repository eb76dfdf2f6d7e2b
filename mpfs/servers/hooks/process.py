"""The hook's process. Whatever happens, it is quick, prints at most once, and exits 0.

Until it has to answer by itself, it imports almost nothing.
"""

import _thread
import os
import sys
import time

from mpfs import limits
from mpfs.errors import MpfsError
from mpfs.servers.hooks import link
from mpfs.servers.hooks.call import Call

_GIVE_UP_AFTER = 5.0
_TIME_TO_PRINT = 0.5


def run(call: Call) -> int:
    started, data = time.time(), b""
    finished, turn_to_speak = _thread.allocate_lock(), _thread.allocate_lock()

    def keep_time() -> None:
        """A thread does this, since Windows has no alarm signal."""
        if not finished.acquire(timeout=_GIVE_UP_AFTER) and turn_to_speak.acquire(False):
            _report(call, data, "the hook took too long, and gave up")
            os._exit(0)

    finished.acquire()
    try:
        _thread.start_new_thread(keep_time, ())
        if sys.stdin and not sys.stdin.isatty():
            data = sys.stdin.buffer.read(limits.REQUEST_BYTES + 1)
        if len(data) > limits.REQUEST_BYTES:
            while data:  # or the client's write would fail
                data = sys.stdin.buffer.read(limits.REQUEST_BYTES)
            raise MpfsError(f"its input is over {limits.REQUEST_BYTES >> 20} MB, and was not read")
        output, warning = link.ask(call, data) or _answer_alone(call, data, started)
        fault = ""
    except BaseException as error:
        output = warning = ""
        fault = str(error) if isinstance(error, MpfsError) else f"hook failed: {error!r}"
    turn_to_speak.acquire()
    finished.release()
    if fault:
        _report(call, data, fault)
    _say(output, is_error=False)
    _say(warning and f"mpfs: {warning}", is_error=True)
    return 0


def _answer_alone(call: Call, data: bytes, started: float) -> tuple[str, str]:
    from mpfs.servers.hooks import answer

    call.deadline = started + _GIVE_UP_AFTER - _TIME_TO_PRINT
    return answer.alone(call, data)


def _report(call: Call, data: bytes, fault: str) -> None:
    """Clients hide standard error, so the fault is also kept for `mpfs status`."""
    try:
        from mpfs.servers.hooks import place
        from mpfs.state import hook_faults
        from mpfs.text.display import one_line

        _say(f"mpfs: {one_line(fault)}", is_error=True)
        if layout := place.nearest(call, data):
            hook_faults.record(layout, call.event, one_line(fault))
    except Exception:  # there is nowhere left to say it
        return


def _say(text: str, *, is_error: bool) -> None:
    stream = sys.stderr if is_error else sys.stdout
    try:
        if text and stream:
            print(text, file=stream, flush=True)
    except OSError:
        return
