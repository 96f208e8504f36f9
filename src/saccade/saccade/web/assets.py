"""The files that the browser loads: one by one for the page, and joined for the report."""

import base64
import re
from functools import cache
from importlib import resources
from string import Template

TYPES = {
    "js": "text/javascript",
    "css": "text/css",
    "svg": "image/svg+xml",
    "woff2": "font/woff2",
}
_IMPORT = re.compile(r'^import (\{.*\}) from "\./(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|const|class) (\w+))", re.MULTILINE)


@cache
def files() -> dict[str, bytes]:
    """By their paths under `static/`, the libraries first."""
    static = resources.files("saccade.web.static")
    return {
        prefix + it.name: it.read_bytes()
        for prefix, folder in (("vendor/", static / "vendor"), ("", static))
        for it in sorted(folder.iterdir(), key=lambda it: it.name)
        if it.name.rpartition(".")[2] in (*TYPES, "html")
    }


def type_of(name: str) -> str:
    """Empty if it is not to be served."""
    return TYPES.get(name.rpartition(".")[2], "") if name in files() else ""


def text(name: str) -> str:
    return files()[name].decode()


def data_address(name: str) -> str:
    return f"data:{type_of(name)};base64,{base64.b64encode(files()[name]).decode()}"


@cache
def index() -> str:
    """It names every module, so that the browser asks for them all at once."""
    links = [f'<link rel="stylesheet" href="/static/{it}">' for it in _style_sheets()]
    links += [f'<link rel="modulepreload" href="/static/{it}">' for it in _needed_by("page.js")]
    libraries = [f'<script defer src="/static/{it}"></script>' for it in _libraries()]
    return Template(text("index.html")).substitute(
        links="\n  ".join(links), libraries="\n  ".join(libraries)
    )


def joined_style() -> str:
    style = "\n".join(map(text, _style_sheets()))
    return re.sub(r'url\("(.+?)"\)', lambda it: f'url("{data_address(it[1])}")', style)


def joined_script(entry: str) -> str:
    """The libraries, and each module that `entry` needs in a scope of its own."""
    parts = [*map(text, _libraries()), "const modules = {}"]
    for name in _needed_by(entry):
        exported = ", ".join(it[2] for it in _EXPORT.finditer(text(name)))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', text(name)))
        parts.append(
            f'modules["{name}"] = (() => {{\n"use strict";\n{body}\nreturn {{ {exported} }};\n}})()'
        )
    return ";\n".join(parts)


def _style_sheets() -> list[str]:
    """`page.css` has what the others build on."""
    names = (it for it in files() if it.endswith(".css"))
    return sorted(names, key=lambda it: ("/" not in it, it != "page.css"))


def _libraries() -> list[str]:
    return [it for it in files() if it.startswith("vendor/") and it.endswith(".js")]


def _needed_by(entry: str) -> list[str]:
    """Each after those that it imports, and so `entry` last."""
    seen, ordered = set(), []

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for it in _IMPORT.finditer(text(name)):
                visit(it[2])
            ordered.append(name)

    visit(entry)
    return ordered
