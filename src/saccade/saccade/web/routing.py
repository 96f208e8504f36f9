"""How a part of the page declares its requests. A handler is a plain function, which may block."""

import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel

Json = dict[str, Any]
Threads = Literal["state", "read", "picture", "edit", "measure", "bag", "search", "slow"]

_Handler = TypeVar("_Handler", bound=Callable[..., object])


class Download(NamedTuple):
    name: str
    file: IO[bytes]  # which the server closes


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Callable[..., object]  # of the `Site`, and of the request if it has a `model`
    threads: Threads
    model: type[BaseModel] | None


class Routes:
    """A handler's second parameter, if it has one, is annotated with its request's model."""

    def __init__(self) -> None:
        self._routes: list[Route] = []

    def __iter__(self) -> Iterator[Route]:
        return iter(self._routes)

    def get(self, path: str, threads: Threads = "read") -> Callable[[_Handler], _Handler]:
        return self._adding("GET", f"/api/{path}", threads)

    def post(self, path: str, threads: Threads = "edit") -> Callable[[_Handler], _Handler]:
        return self._adding("POST", f"/api/{path}", threads)

    def picture(self, path: str) -> Callable[[_Handler], _Handler]:
        """Its handler gives a JPEG."""
        return self._adding("GET", f"/pictures/{path}", "picture")

    def _adding(self, method: str, path: str, threads: Threads) -> Callable[[_Handler], _Handler]:
        def add(handler: _Handler) -> _Handler:
            hints = typing.get_type_hints(handler)
            _, *asked = (hint for name, hint in hints.items() if name != "return")
            self._routes.append(Route(method, path, handler, threads, next(iter(asked), None)))
            return handler

        return add


def done(told: str, undo: tuple[str, Json] | None = None) -> Json:
    """The answer to an edit. `undo` is the path and the body of the request that reverses it."""
    return {"told": told, "undo": undo and {"path": undo[0], "body": undo[1]}}
