"""Asking at a terminal. Answers that come through a pipe work too."""

import contextlib
import getpass
import re
import sys
from collections.abc import Callable, Mapping

from saccade_core.errors import BadInput
from saccade_drivers.speakers.terminal import printable, write_line


def ask(question: str, *, hidden: bool = False) -> str:
    """Raises `EOFError` when there are no more answers."""
    prompt = f"{printable(question)}: "
    if not sys.stdin.isatty():
        answer = input(prompt)
        print()
        return answer.strip()
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (with it, the arrow keys edit an answer)
    return (getpass.getpass(prompt) if hidden else input(prompt)).strip()


def ask_until_valid(question: str, take: Callable[[str], None], *, hidden: bool = False) -> None:
    """Asks until `take` raises no `BadInput`."""
    while True:
        try:
            return take(ask(question, hidden=hidden))
        except BadInput as error:
            write_line(f"  {error}")


def confirm(question: str, *, default: bool = True) -> bool:
    while True:
        answer = ask(f"{question} [{'Y/n' if default else 'y/N'}]").lower()
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default


def show_menu(question: str, menu: Mapping[str, str]) -> None:
    """`menu` has each choice's description, by its value."""
    write_line("")
    write_line(question)
    width = max(map(len, menu))
    for number, (value, description) in enumerate(menu.items(), 1):
        write_line(f"  {number:2}  {value:{width}}  {description}")


def picked(answer: str, menu: Mapping[str, str]) -> list[str]:
    """The values that an answer names, by their numbers or as they are."""
    only_numbers = re.fullmatch(r"[\d\s,]+", answer)
    words = re.findall(r"\d+", answer) if only_numbers else answer.split(",")
    values = {str(number): value for number, value in enumerate(menu, 1)}
    chosen = [values.get(word, word) for word in filter(None, map(str.strip, words))]
    if not chosen or any(word.isdecimal() for word in chosen):
        raise BadInput(f"choose a number from 1 to {len(menu)}")
    return chosen
