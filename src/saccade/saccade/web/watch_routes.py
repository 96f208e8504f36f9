"""The page's requests about watches."""

from pydantic import BaseModel, Field

from saccade.editing import watch_edits
from saccade.editing.rule_form import Fields
from saccade.home import examples, watch_file
from saccade.web import watches
from saccade.web.change_routes import changed
from saccade.web.routing import Json, Routes
from saccade.web.scene import cameras, scene_of
from saccade.web.site import Site
from saccade_core.attention.events import Watch
from saccade_core.errors import BadInput

routes = Routes()


class NamedWatch(BaseModel):
    name: str


class Written(BaseModel):
    name: str = ""  # empty for a new one
    fields: Fields  # the keys of a `[[watch]]`; of one that is kept, those that change


class Snooze(NamedWatch):
    for_s: float = Field(ge=0, le=watch_file.MAX_SNOOZE_S)


@routes.get("watches")
def listed(site: Site) -> Json:
    scene = scene_of(site)
    told: Json = {"cameras": cameras(scene), "shown": []}
    try:
        return told | {"shown": watches.listed(site, scene.sources)}
    except BadInput as error:
        return told | {"fault": str(error)}


@routes.post("watches/check", threads="read")
def check(site: Site, asked: Written) -> Json:
    """`fields` are all of its keys."""
    try:
        watch = watch_edits.drafted(site.settings, asked.fields, scene_of(site).sources)
        watch_edits.refuse_duplicate(site.settings, watch, but=asked.name)
    except BadInput as error:
        return {"fault": str(error)}
    return {"plan": watches.plan_of(site, watch), "doubt": _left_behind(site, asked.name, watch)}


def _left_behind(site: Site, name: str, watch: Watch) -> str:
    """They cannot follow by themselves: the new words may mean the opposite."""
    if not name:
        return ""
    old = watches.named(site, name)
    before, after = (
        examples.about(
            examples.Examples(site.home, it.text).read(),
            examples.place_of(it.region, it.plan.polygon),
        )[0]
        for it in (old, watch)
    )
    if not (count := len(set(before) - set(after))):
        return ""
    return (
        f"This leaves {count} example{'s' * (count > 1)} behind, as examples belong to the words "
        "and the place that they were taught on. They are kept, and count again if you change back."
    )


@routes.post("watches/save")
def save(site: Site, asked: Written) -> Json:
    settings, sources = site.settings, scene_of(site).sources
    if not asked.name:
        change = watch_edits.add(settings, asked.fields, sources)
        return changed(change) | {"name": watch_edits.drafted(settings, asked.fields).name}
    fields = watch_file.fields_of(watches.named(site, asked.name)) | asked.fields
    change = watch_edits.change(settings, asked.name, asked.fields, sources)
    return changed(change) | {"name": watch_edits.drafted(settings, fields).name}


@routes.post("watches/snooze")
def snooze(site: Site, asked: Snooze) -> Json:
    return changed(watch_edits.snooze(site.settings, asked.name, asked.for_s))


@routes.post("watches/remove")
def remove(site: Site, asked: NamedWatch) -> Json:
    return changed(watch_edits.remove(site.settings, asked.name))
