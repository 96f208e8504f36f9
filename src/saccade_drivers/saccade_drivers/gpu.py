"""A library may find a GPU that it cannot run on: an older one, a Jetson's, or one that is full."""

import logging

_CAUSE_CHARACTERS = 200


def warn_of_fallback(library: str, cause: Exception | str) -> None:
    first_line = str(cause).strip().partition("\n")[0][:_CAUSE_CHARACTERS]
    logging.warning(
        "%s cannot use the GPU, and goes on with the processor: %s",
        library,
        first_line or type(cause).__name__,
    )
