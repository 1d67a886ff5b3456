"""The command line. Each command has a file, and imports its heavy parts only when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from contextlib import redirect_stdout
from importlib import import_module
from typing import Any

import click

from learner.errors import InputError
from learner.progress import log
from ontokit.cli.interrupt import interruptible
from ontokit.cli.terminal import EscapingStream, escaped

COMMANDS = (
    "demo load info show cohort graph map review extract learn "
    "predict test recalibrate compare explore export"
)


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would match dx* against file names, and a redirected stream is ANSI.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        options["windows_expand_args"] = False
        # Searching a hierarchy's many small objects for cycles, as often as Python does by
        # default and again at exit, would take a fifth of a command's time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        # The matrices are small, and OpenBLAS's idle threads would spin on the cores of --jobs.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            # A library's deprecations are nothing that a user of the command can act on.
            with interruptible(), warnings.catch_warnings(action="ignore", category=FutureWarning):
                return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(escaped(" ".join(str(error).split("\n")))) from error
        except click.UsageError as error:
            if "unexpected extra argument" not in error.message:
                raise
            hint = "Join several values with commas, and quote a pattern: 'dx*'."
            raise click.UsageError(f"{error.message}. {hint}", error.ctx) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(escaped(f"{place}{error.strerror or error}.")) from error


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(label + escaped(record.getMessage()), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ontokit")
@click.pass_context
def main(ctx: click.Context) -> None:
    """From claims or a coded table to a tested risk score, or rules about disease groups.

    Start with: ontokit demo
    """
    # An export to a pipe or a file is data, and must stay exact.
    if ctx.invoked_subcommand != "export" or sys.stdout.isatty():
        ctx.with_resource(redirect_stdout(EscapingStream(sys.stdout)))
    notes = _Notes()
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    ctx.call_on_close(lambda: log.removeHandler(notes))
    ctx.call_on_close(lambda: log.setLevel(logging.NOTSET))
