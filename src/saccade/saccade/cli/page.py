"""`saccade page`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from saccade.cli import options
from saccade_core.errors import BadInput


def page(
    web: Annotated[
        int | None,
        Option("--web", "--port", metavar="PORT", help="By default the home's last, or 8080."),
    ] = None,
    only_address: Annotated[
        bool, Option("--address", help="Print the address, with its token, and serve nothing.")
    ] = False,
    renew: Annotated[
        bool, Option("--renew-token", help="Lock every browser out, and print a new address.")
    ] = False,
    home: options.Home = None,
    config: options.Config = None,
) -> None:
    """Serve the home's page while no agent does: its history, search, watches and rules.

    An agent that starts on this home and port takes the page over, until it ends.

    saccade page

    saccade page --renew-token
    """
    from saccade.home.page_token import PageToken
    from saccade.settings import layers
    from saccade.web import address
    from saccade_drivers.speakers.terminal import write_line

    settings = layers.load({"web": web, "home": home}, config)
    folder = Path(settings.home)
    if not folder.is_dir():
        raise BadInput(f"{folder}: no such home. Name the agent's --home")
    access = PageToken(folder).keep(renew=renew)
    port = settings.web or access.port
    if only_address or renew:
        write_line(address.url(port, access.token))
        return

    from saccade.web import standalone_page

    standalone_page.serve(settings, port, write_line)
