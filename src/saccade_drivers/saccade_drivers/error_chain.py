"""The errors behind an error: libraries wrap a socket's in classes of their own."""

from collections.abc import Iterator


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """From the error itself to the first of them."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
