"""The page's token and its port, kept in the home so that its address outlasts a run."""

import contextlib
import json
import re
import secrets
import stat
from pathlib import Path
from typing import NamedTuple

from saccade.home import files
from saccade_core.errors import BadInput
from saccade_drivers.atomic_files import PRIVATE

FORMAT_VERSION = 1
FILE = "page_token.json"
DEFAULT_PORT = 8080


class Access(NamedTuple):
    token: str
    port: int  # on which the page was last served


class PageToken:
    def __init__(self, home: Path) -> None:
        self.path = home / FILE

    def read(self) -> Access | None:
        """None if there is no token, or none that is fit to be one."""
        with contextlib.suppress(BadInput, ValueError, LookupError, TypeError):
            kept = json.loads(files.read(self.path))
            if re.fullmatch(r"[\w-]{16,}", kept["token"], re.ASCII):
                return Access(kept["token"], int(kept.get("port", DEFAULT_PORT)))
        return None

    def keep(self, port: int = 0, *, renew: bool = False) -> Access:
        """Makes one if need be. A copy that has lost its mode is made private again."""
        with files.locked(self.path.parent):
            kept = self.read()
            token = kept.token if kept and not renew else secrets.token_urlsafe(24)
            access = Access(token, port or (kept.port if kept else DEFAULT_PORT))
            if access != kept or stat.S_IMODE(self.path.stat().st_mode) != PRIVATE:
                text = json.dumps({"version": FORMAT_VERSION, **access._asdict()})
                files.write(self.path, f"{text}\n", durable=True, mode=PRIVATE)
        return access
