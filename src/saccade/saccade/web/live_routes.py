"""The page's requests about the present: the agent's state, and the page's own."""

from pydantic import BaseModel, Field

from saccade import __version__
from saccade.home.folder import Home
from saccade.home.stop_file import StopFile
from saccade.web.routing import Json, Routes
from saccade.web.site import Site

routes = Routes()


class Since(BaseModel):
    """Of an earlier answer."""

    epoch: str = ""
    since: int = Field(0, ge=0)


@routes.get("state", threads="state")
def state(site: Site, asked: Since) -> Json:
    site.indexing.poll()
    told: Json = {"key": site.auth.key, "history": site.indexing.revision}
    told["note"] = site.indexing.note
    if live := site.live:
        return told | {"live": live.state(asked.since if asked.epoch == live.epoch else 0)}
    return told | {
        "ended": site.indexing.last_run_ended,
        "live": None,
        "elsewhere": bool(Home(site.home).running_agent()),
        "stopped": StopFile(site.home).is_set,
    }


@routes.get("activity")
def activity(site: Site) -> Json:
    with site.running().reading() as run_state:
        return {"rows": run_state.activity.rows()}


@routes.get("about")
def about(site: Site) -> Json:
    return {"home": str(site.home), "version": __version__}


@routes.post("token/renew")
def renew(site: Site) -> Json:
    return {"token": site.auth.file.keep(renew=True).token}
