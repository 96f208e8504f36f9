"""What the editors work on: the agent's sensors as they are now, or else as they were recorded."""

from dataclasses import replace

from saccade.editing.last_recording import LastRecording, last_recording
from saccade.web.routing import Json
from saccade.web.site import Site


def scene_of(site: Site) -> LastRecording:
    if not site.live:
        return last_recording(site.home)
    with site.live.reading() as run_state:
        sources = run_state.run.sources
        frames = {
            it.name: own for it in sources if (own := run_state.frame_buffer.history(it.name))
        }
        scene = LastRecording(site.live.run_id, sources, frames, dict(run_state.traces.readings))
        scene.t = run_state.now
    # A topic's pictures have no size until the first has come.
    sizes = {name: own[-1].region for name, own in frames.items()}
    scene.sources = tuple(
        replace(it, width=size.width, height=size.height) if (size := sizes.get(it.name)) else it
        for it in sources
    )
    return scene


def cameras(scene: LastRecording) -> list[Json]:
    """Each with its latest picture. The first is the one that a gauge without a `source` reads."""
    return [
        {
            "name": it.name,
            "names": [it.name, it.spec, *it.topics[:1]],
            "size": frames[-1].region[2:],
            "moment": {"run": scene.run, "source": it.name, "t": frames[-1].t},
            "recorded_unix_s": scene.ended_unix_s or None,
        }
        for it in scene.sources
        if (frames := scene.frames.get(it.name))
    ]
