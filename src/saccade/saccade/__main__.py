"""The `saccade` command."""

from saccade.cli.errors import main


def _command_line() -> int:
    from saccade.cli.app import run_app

    return run_app()


if __name__ == "__main__":
    main(_command_line)
