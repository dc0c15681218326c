"""The `rl-summ` command. Each verb imports what it needs only when it runs, so that the quick ones start quickly."""

import atexit
import errno
import gc
import os
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from rl_summ.cli.batch import batch
from rl_summ.cli.evaluate import evaluate
from rl_summ.cli.migrate import migrate
from rl_summ.cli.presets import presets
from rl_summ.cli.report import report
from rl_summ.cli.score import score
from rl_summ.cli.serve import serve
from rl_summ.cli.summarize import summarize
from rl_summ.cli.train import train
from rl_summ.cli.tune import tune
from rl_summ.common.collector import collect_less_often
from rl_summ.common.console import say
from rl_summ.common.credentials import without_credentials
from rl_summ.common.errors import InputError
from rl_summ.common.installs import require_full_install

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        try:
            return super().invoke(context)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):  # A usage error quotes the arguments.
                vars(error)["message"] = without_credentials(message)
            raise


app = typer.Typer(
    cls=_Commands,
    help="Train small summarizers with reinforcement learning, and run them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train, tune, summarize, batch, serve, evaluate, score, report, presets, migrate):
    app.command()(command)


@app.callback()
def _check_install(context: typer.Context) -> None:
    if context.invoked_subcommand not in ("summarize", "presets"):
        require_full_install(f"`rl-summ {context.invoked_subcommand}`", "torch", "ray")


def main() -> None:
    # The networks are small: more threads gain little, and on a busy machine they spin while waiting for each other.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    collect_less_often()
    atexit.register(gc.freeze)  # Spares the last collection.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="rl-summ")
        finally:
            sys.stdout.flush()
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        say(f"error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
        sys.stdout = None  # Or Python would try again at exit, and fail aloud.
        sys.exit(2)
