"""`saccade completion`, through argcomplete.

Typer's own completion calls the program by a fixed name, which `bin/saccade` is not, and loses a
word at the colon of `file:PATH`.
"""

import os
from argparse import ArgumentParser
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from saccade.cli.bench import BENCHMARKS
from saccade_core.errors import BadInput

SHELLS = ("bash", "zsh", "fish")
LAUNCHER_VERBS = ("test", "exec", "package")
ARGUMENTS = {"bench": BENCHMARKS, "completion": SHELLS}
TAKE_A_PATH = ("file:", "bag:")
NEED_AN_ARGUMENT = {"file": "file:", "bag": "bag:", "topic": "topic:/"}


def completion(
    shell: Annotated[
        str, typer.Argument(metavar="[SHELL]", help="bash, zsh or fish; by default, your own.")
    ] = "",
) -> None:
    """Print the script with which Tab completes verbs, flags, sensors, backends and speakers.

    saccade completion bash >> ~/.bashrc

    saccade completion zsh >> ~/.zshrc

    saccade completion fish >> ~/.config/fish/config.fish
    """
    from argcomplete.shell_integration import shellcode

    shell = shell or Path(os.environ.get("SHELL") or "bash").name
    if shell not in SHELLS:
        raise BadInput(f'there is no completion for "{shell}": choose {", ".join(SHELLS)}')
    print("\n# Tab completion for saccade and bin/saccade")
    if shell == "zsh":
        print("(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }")
    as_typed = "env (commandline -opc)[1]" if shell == "fish" else None  # the others' default
    print(shellcode(["saccade"], shell=shell, argcomplete_script=as_typed))


def answer_the_shell(app: typer.Typer) -> None:
    """For a process that the script has started at a Tab. It does not return."""
    import argcomplete

    parser = ArgumentParser()
    launcher_verbs = LAUNCHER_VERBS if os.environ.get("_SACCADE_CHECKOUT") else ()
    _mirror(typer.main.get_command(app), parser, launcher_verbs)
    argcomplete.autocomplete(parser, always_complete_options=False)


def _mirror(command: Any, parser: Any, more_verbs: Iterable[str] = ()) -> None:
    """Describes a Typer command to argparse, whose parsers are what argcomplete reads."""
    for it in command.params:
        if it.param_type_name == "argument":
            parser.add_argument(it.name, nargs="*", choices=ARGUMENTS.get(command.name))
        elif it.is_flag:
            parser.add_argument(*it.opts, action="store_true")
        else:
            parser.add_argument(*it.opts).completer = partial(_values, it.opts[0])
    if hasattr(command, "commands"):
        verbs = parser.add_subparsers()
        for name, verb in command.commands.items():
            _mirror(verb, verbs.add_parser(name))
        for name in more_verbs:
            verbs.add_parser(name)


def _values(flag: str, prefix: str, **context: object) -> list[str]:
    """The names of the drivers, those from other packages too; or else files."""
    from argcomplete.completers import FilesCompleter

    from saccade_drivers.registry import names

    match flag:
        case "--sensor" if prefix.startswith(TAKE_A_PATH):
            kind, _, path = prefix.partition(":")
            return [f"{kind}:{it}" for it in FilesCompleter()(path)]
        case "--sensor":
            return [NEED_AN_ARGUMENT.get(name, name) for name in names("sensor")]
        case "--glance" | "--focus" | "--reflect":
            return [*names("backend"), "off"]
        case "--speaker":
            return [*names("speaker"), "ros"]
    return list(FilesCompleter()(prefix))
