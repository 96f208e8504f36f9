"""Finds `saccade` commands in help and in the manual, and parses them without running them."""

import os
import re
import shlex
import subprocess
import sys

import typer.main

from saccade.cli.app import app
from saccade.cli.completion import LAUNCHER_VERBS

ROOT_COMMAND = typer.main.get_command(app)


def verbs(command=ROOT_COMMAND, path=()):
    """Each verb's words, with its command. A group counts, as do the verbs in it."""
    for name, verb in getattr(command, "commands", {}).items():
        yield (*path, name), verb
        yield from verbs(verb, (*path, name))


def commands_in(text):
    """The words that follow the program's name, for each command in some shell text."""
    for line in text.replace("\\\n", " ").splitlines():
        if not re.match(
            r"""\s*(\w+=("[^"]*"|'[^']*'|\S)*\s+)*(bin/)?saccade\s|.*[|&] (bin/)?saccade\s""", line
        ):
            continue
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        words = words[
            next(at for at, it in enumerate(words) if it in ("saccade", "bin/saccade")) + 1 :
        ]
        ends = (
            at for at, it in enumerate(words) if it in ("|", "||", "&", "&&", ";", "<", ">", ">>")
        )
        words = words[: next(ends, len(words))]
        if words[0] not in (*LAUNCHER_VERBS, "--version") and "--help" not in words:
            yield words


def parse(words):
    """The verb's words. Raises for an unknown verb or flag, or a missing or ill-typed value."""
    command, path = ROOT_COMMAND, ()
    while hasattr(command, "commands"):
        path += (words[len(path)],)
        command = command.commands[path[-1]]
    command.make_context(" ".join(path), list(words[len(path) :]))
    return path


def completions(line, *python_options):
    """The finished process that a shell would start at a Tab: its `stdout` has the words."""
    at_a_tab = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    at_a_tab |= {"_ARGCOMPLETE_IFS": " ", "_ARGCOMPLETE_STDOUT_FILENAME": "/dev/stdout"}
    command = [sys.executable, *python_options, "-P", "-m", "saccade"]
    environment = os.environ | at_a_tab
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
