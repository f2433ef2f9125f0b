"""The `hyperweft` command, and how its errors end."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from hyperweft import __version__
from hyperweft.basics.errors import ClusterError, ConvergenceError, InputError
from hyperweft.io.encoding import decoding

# Each is `command` in the module of that name, imported only when it is asked for.
COMMANDS = {
    "cluster": "Divide rows or vertices into clusters.",
    "label": "Give every row or vertex a label, from the few that are known.",
    "rank": "List the rows or vertices most like a few seeds.",
    "embed": "Give each row or vertex coordinates.",
    "apply": "Give new rows their results, from a saved model.",
    "recover": "Find labels of +1 and -1 from noisy reports of their products.",
    "infer": "Find the most probable assignment of a graphical model.",
    "info": "Show how a file is read.",
    "convert": "Write a hypergraph in another format.",
    "generate": "Make random inputs whose true labels are known.",
}
WRONG_PATH = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)


def _decode_with(ctx: click.Context, _: click.Parameter, encoding: str | None) -> None:
    ctx.with_resource(decoding(encoding))


ENCODING = click.Option(
    ["--encoding"],
    metavar="NAME",
    callback=_decode_with,
    expose_value=False,
    help="That of the input, such as cp1251 [default: detected].",
)


class Failure(click.ClickException):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(printable(message))
        self.exit_code = status  # type: ignore[misc]


class Commands(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """As a whole process, whose objects are nearly all imports, and live to its end."""
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **options)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"hyperweft.cli.{cmd_name}").command
        if cmd_name != "generate" and ENCODING not in command.params:
            command.params.append(ENCODING)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise Failure(str(error), 2) from None
        except BrokenPipeError:
            raise  # Click ends these quietly.
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise Failure(message, 2 if isinstance(error, WRONG_PATH) else 1) from None
        except (ClusterError, ConvergenceError) as error:
            raise Failure(str(error), 1) from None
        except MemoryError:
            raise Failure("there is not enough memory for this job", 1) from None


def printable(text: str) -> str:
    """Users' text must not steer their terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hyperweft")
def main() -> None:
    """Give every item a label, from the groups that it belongs to.

    Results go to standard output as CSV, and a summary to standard error.
    """
