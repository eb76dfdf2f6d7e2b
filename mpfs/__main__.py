"""The `mpfs` and `mp` programs."""

import gc
import io
import os
import sys


def main() -> None:
    # The matrices here are small: starting a pool of threads for them costs more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    complaint = ""
    try:
        code = _run(sys.argv[1:])
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        code = 141
    except OSError as error:
        code = 1
        place = f"{error.filename}: " if error.filename else ""
        complaint = f"error: {place}{error.strerror or error}\n"
    try:
        print(complaint, end="", file=sys.stderr, flush=True)
    finally:
        os._exit(code)  # all is written and synced; unloading the libraries would only add a wait


def _run(arguments: list[str]) -> int:
    # A hook must not fail as click does, with status 2, and need not wait for it to load.
    if "hook" in arguments:
        from mpfs.servers.hooks.call import parse

        if call := parse(arguments):
            from mpfs.servers.hooks import process as hook

            os._exit(hook.run(call))  # even if its output could not be written
    from mpfs.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    main()
