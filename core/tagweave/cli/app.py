"""The `tagweave` program, whose commands all come from the registry."""

import gc
import io
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from tagweave.cli.output import reporting, say
from tagweave.errors import PluginError, TagweaveError
from tagweave.registry.entries import BUILT_IN, registry, version


class _Signalled(KeyboardInterrupt):
    """A request to stop, which unwinds as Ctrl-C does so that no draft or worker is left."""


def _unwind(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # A second signal ends the process at once.
    raise _Signalled(number)


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Typer's help would show `<bool>` after each flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Commands(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))

    def list_commands(self, ctx: Any) -> list[str]:
        return registry().names("command")

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        single = typer.Typer(add_completion=False, rich_markup_mode="markdown")
        try:
            single.command(cmd_name, cls=_Command)(registry().load("command", cmd_name))
        except PluginError as error:
            if ctx.meta.get("invoked") == cmd_name:
                raise
            single.command(cmd_name, help=f"Unavailable: {error}")(lambda: None)
        return typer.main.get_command(single)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta["invoked"] = args[0]
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            with reporting():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (TagweaveError, OSError) as error:
            say(f"error: {error}")
            raise typer.Exit(2) from None
        except KeyboardInterrupt as stop:
            say("interrupted")
            number = stop.args[0] if isinstance(stop, _Signalled) else signal.SIGINT
            raise typer.Exit(128 + number) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tagweave {version(BUILT_IN)}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Suggest tags for a user and a resource, and compare the ways of doing so."""


def main() -> None:
    # Searching the libraries' objects for cycles, as they load and again at exit, is a quarter of
    # a short command's time.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Its encoding may lack a tag's letters.
    for number in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, _unwind)
    try:
        app(prog_name="tagweave")
    finally:
        gc.freeze()
