"""The page's requests about search."""

import math
import time
from dataclasses import asdict

from pydantic import BaseModel, Field

from saccade.web.routing import Json, Routes
from saccade.web.site import Site
from saccade_core.errors import BadInput
from saccade_drivers.incident_json import pose_json

HITS = 24

routes = Routes()


class SearchQuery(BaseModel):
    q: str = Field("", max_length=500)
    like: int | None = Field(None, ge=0, lt=2**63)  # the picture of an earlier hit
    hours: float = Field(math.inf, gt=0)  # before now


class Indexed(BaseModel):
    id: int = Field(ge=0, lt=2**63)


@routes.get("search/index")
def index(site: Site) -> Json:
    progress = site.search.state()
    return asdict(progress) | {"line": progress.line}


@routes.post("search/begin")
def begin(site: Site) -> Json:
    """The first time, it downloads the model. After that it indexes what is new."""
    site.search.begin()
    return {}


@routes.get("search", threads="search")
def nearest(site: Site, asked: SearchQuery) -> Json:
    since_ns = time.time_ns() - asked.hours * 3600e9
    with site.searching() as search:
        found = search.moments(asked.q, like_id=asked.like, since_ns=since_ns, limit=HITS)
    names = "run", "t", "source", "kind", "text", "picture", "incident", "twins"
    return {
        "moments": [
            {name: getattr(it, name) for name in names}
            | {"unix_s": it.unix_ns / 1e9, "last_unix_s": it.last_ns / 1e9}
            | {"pose": pose_json(it.pose)}
            for it in found
        ]
    }


@routes.picture("search")
def picture(site: Site, asked: Indexed) -> bytes:
    if not (image := site.search.picture(asked.id)):
        raise BadInput("that picture is no longer in the index")
    return image
