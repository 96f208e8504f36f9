"""`saccade stop` before the first set-up has ended: an agent that waits for it starts stopped."""

import argparse
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main(folder: str, *words: str) -> None:
    sys.path[:0] = map(str, ROOT.glob("src/*/"))
    from saccade.home.stop_file import StopFile
    from saccade_core.errors import BadInput

    parser = argparse.ArgumentParser(prog="saccade stop", description=__doc__)
    parser.add_argument("--home", default=os.environ.get("SACCADE_HOME"))
    home = parser.parse_known_args(words)[0].home
    if not home:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
        home = ROOT if (ROOT / "pyproject.toml").exists() else data / "saccade"
    try:
        warning = StopFile(folder / Path(home).expanduser()).set("`saccade stop`")
    except BadInput as error:
        sys.exit(str(error))
    kept = warning or f"The stop is kept in {home}, until `saccade resume`"
    sys.exit(f"saccade: not set up yet, so no agent could be asked. {kept}")


if __name__ == "__main__":
    main(*sys.argv[1:])
