"""The `trepan-gui` command: the window, or --save."""

import io
import os
import sys

from trepan.errors import TrepanError
from trepan_gui.app.arguments import parse
from trepan_gui.app.batch import save_all
from trepan_gui.app.system import start_qt, tell
from trepan_gui.kit.log import LOG, log_path, start_log


def main(words: list[str] | None = None) -> int:
    """Run the command with `words` as its arguments, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console's code page may lack "≤", or the letters of a class's name.
        sys.stdout.reconfigure(errors="replace")
    try:
        words = sys.argv[1:] if words is None else words
        if {"--automaton", "--pairs"} & {*words}:
            return _sequences(words)
        arguments = parse(words)
        start_log()
        if not arguments.needs_window:
            return _print(save_all(arguments))
        application = start_qt(screen=True)
        # Only now is it known that Qt can be imported.
        from trepan_gui.app.launch import run_window

        return run_window(application, arguments)
    except TrepanError as error:
        # A model's own traceback and output may quote cells, so they are for the user's eyes only.
        if error.details and sys.stderr and sys.stderr.isatty():
            tell(error.details)
        return _fail(str(error))
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        LOG.exception("Unexpected fault")
        return _fail(
            f"Trepan met a fault of its own ({error!r}). Its place is noted in {log_path()}"
        )


def _sequences(words: list[str]) -> int:
    from trepan_gui.app import sequences

    given = sequences.parse(words)
    start_log()
    if not given.needs_window:
        return _print(sequences.save_all(given))
    application = start_qt(screen=True)
    from trepan_gui.app.launch import run_until_closed

    return run_until_closed(application, sequences.open_window(given))


def _print(lines: list[str]) -> int:
    try:
        print(*lines, sep="\n", flush=True)
    except BrokenPipeError:
        # A reader such as `head` has enough. Python would try again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _fail(sentence: str) -> int:
    tell(sentence)
    return 1
