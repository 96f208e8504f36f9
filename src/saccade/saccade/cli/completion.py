"""`saccade completion`.

Typer's own scripts call the program by a fixed name, which `bin/saccade` is not, and lose a word at
the colon of `file:PATH`. Ours hand over the line as it is, and get whole words back.
"""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from saccade_core.errors import BadInput

SCRIPTS = {
    "bash": r"""_saccade() {
  local line=${COMP_LINE:0:COMP_POINT} word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    "${1/#\~/$HOME}" completion --line="$line" --tail="$2" 2>/dev/null)
  if [[ ${COMPREPLY[0]-} == *[:/] ]]; then compopt -o nospace; fi
}
complete -o default -F _saccade saccade""",
    "zsh": r"""_saccade() {
  local line="${words[1,CURRENT-1]} $PREFIX" program=${~words[1]}
  local -a found=(${(f)"$($program completion --line="$line" 2>/dev/null)"})
  if (( ! $#found )); then _files; return; fi
  compadd -S '' -- ${(M)found:#*[:/]}
  compadd -- ${found:#*[:/]}
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _saccade saccade""",
    "fish": r"""function __saccade_complete
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    $program completion --line=(commandline -cp | string join ' ') 2>/dev/null
    or __fish_complete_path (commandline -ct)
end
complete --command saccade --no-files --arguments '(__saccade_complete)'""",
}
LAUNCHER_VERBS = ("test", "exec", "package")
TAKE_A_PATH = ("file:", "bag:")
NEED_AN_ARGUMENT = {"file": "file:", "bag": "bag:", "topic": "topic:/"}


def completion(
    context: typer.Context,
    shell: Annotated[
        str, typer.Argument(metavar="[SHELL]", help="bash, zsh or fish; by default, your own.")
    ] = "",
    line: Annotated[str | None, typer.Option(hidden=True)] = None,
    tail: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Print the script with which Tab completes verbs, flags, sensors, backends and speakers.

    saccade completion bash >> ~/.bashrc

    saccade completion zsh >> ~/.zshrc

    saccade completion fish >> ~/.config/fish/config.fish
    """
    if line is None:
        shell = shell or Path(os.environ.get("SHELL") or "bash").name
        if shell not in SCRIPTS:
            raise BadInput(f'there is no completion for "{shell}": choose {", ".join(SCRIPTS)}')
        print(f"\n# Tab completion for saccade and bin/saccade\n{SCRIPTS[shell]}")
        return
    *before, typed = _words(line)
    found = sorted(set(_completions(context.find_root().command, before[1:], typed)))
    for word in found:
        print(word if tail is None else _for_bash(word, typed, tail, line))
    raise typer.Exit(int(not found))


def _words(line: str) -> list[str]:
    """The last is the one being typed, which may be empty or lack its closing quote."""
    for closing in ("", '"', "'"):
        try:
            *words, last = shlex.split(f"{line}_{closing}")
        except ValueError:
            continue
        return [*words, last[:-1]]
    return [""]


def _for_bash(word: str, typed: str, tail: str, line: str) -> str:
    """Bash replaces only the `tail`: what follows the last colon, equals sign or open quote."""
    rest = word[len(typed) :]
    if line.count('"') % 2 or line.count("'") % 2:
        return tail + rest
    return tail + "".join(c if c.isalnum() or c in "-_.:/" else f"\\{c}" for c in rest)


def _completions(command: Any, words: list[str], typed: str) -> list[str]:
    verbs = LAUNCHER_VERBS if os.environ.get("_SACCADE_CHECKOUT") and not words else ()
    while words and hasattr(command, "commands"):
        if not (command := command.commands.get(words[0])):
            return []
        words = words[1:]
    flags = {
        flag: it for it in command.params if not it.hidden for flag in it.opts if flag[0] == "-"
    }
    flag, equals, value = typed.partition("=")
    found: Iterable[str]
    if equals and flag in flags:
        found = (f"{flag}={it}" for it in _values(flag, value))
    elif words and words[-1] in flags and not flags[words[-1]].is_flag:
        found = _values(words[-1], typed)
    elif typed.startswith("-"):
        found = [*flags, "--help"]
    elif hasattr(command, "commands"):
        found = [*command.commands, *verbs]
    else:
        found = _arguments(command.name)
    return [it for it in found if it.startswith(typed) and it.isprintable()]


def _arguments(verb: str) -> Iterable[str]:
    from saccade.cli.bench import BENCHMARKS

    return BENCHMARKS if verb == "bench" else SCRIPTS if verb == "completion" else ()


def _values(flag: str, typed: str) -> Iterable[str]:
    """Drivers from other packages too. With none, the shell offers files."""
    from saccade_drivers.registry import names

    match flag:
        case "--sensor" if typed.startswith(TAKE_A_PATH):
            kind, _, path = typed.partition(":")
            return (f"{kind}:{it}" for it in _paths(path))
        case "--sensor":
            return (NEED_AN_ARGUMENT.get(name, name) for name in names("sensor"))
        case "--glance" | "--focus" | "--reflect":
            return [*names("backend"), "off"]
        case "--speaker":
            return [*names("speaker"), "ros"]
    return ()


def _paths(typed: str) -> list[str]:
    start = typed.rpartition("/")[2]
    folder = typed.removesuffix(start)
    try:
        entries = list(Path(folder).expanduser().iterdir())
        shown = (it for it in entries if start or not it.name.startswith("."))
        return [folder + it.name + "/" * it.is_dir() for it in shown]
    except (OSError, RuntimeError):  # the second is for an unknown ~user
        return []
