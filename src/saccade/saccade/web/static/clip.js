// A run of frames, with a slider over its time. A clip has its `source`, that one's `size`, and
// `frames`, each with its `t`. It shows the frame that stood at `t`, as a still scene sends none.

import { lasting } from "./format.js";
import { Stage } from "./stage.js";
import { Icon, html, useEffect, useRef, useState } from "./ui.js";

const STEP_S = 0.1;
const LONG_S = 30; // a clip whose slider goes by whole seconds
const EARLY_S = 0.001;

export const frameAt = (clip, t) => clip.frames.findLast((it) => it.t <= t + EARLY_S) ?? clip.frames[0];

export function offsetText(seconds) {
  if (Math.abs(seconds) < 0.05) return "the moment";
  return `${lasting(Math.max(0.1, Math.round(10 * Math.abs(seconds)) / 10))} ${seconds < 0 ? "before" : "after"}`;
}

// `moment` is marked on the slider, whose steps start from it.
export function Player({ clip, t, setT, moment, pictureOf, caption = (t) => offsetText(t - moment), tallest = "56vh" }) {
  const [isPlaying, setPlaying] = useState(false);
  const latest = useRef();
  latest.current = { clip, t };
  useEffect(() => {
    if (!isPlaying) return;
    const step = () => {
      const { clip, t } = latest.current;
      setT(t + STEP_S > clip.end ? clip.start : t + STEP_S);
    };
    const timer = setInterval(step, 1000 * STEP_S);
    return () => clearInterval(timer);
  }, [isPlaying]);

  const notch = clip.end - clip.start > LONG_S ? 1 : STEP_S;
  const steps = (time) => Math.round((time - moment) / notch);
  const [first, last] = [Math.min(0, steps(clip.start)), Math.max(0, steps(clip.end))];
  const place = `calc(8px + (100% - 16px) * ${-first / (last - first || 1)})`;
  const goTo = (time) => (setPlaying(false), setT(time));
  function toggle() {
    if (!isPlaying && t === moment) setT(clip.start);
    setPlaying(!isPlaying);
  }
  const marks = clip.region ? [{ kind: "watch", label: "", box: clip.region }] : [];
  return html`<div class="player">
    <${Stage} size=${clip.size} src=${pictureOf(frameAt(clip, t))} marks=${marks} alt="What ${clip.source} saw" tallest=${tallest} />
    <div class="transport">
      <button type="button" aria-label=${isPlaying ? "Pause" : "Play"} onClick=${toggle}><${Icon} name=${isPlaying ? "pause" : "play"} /></button>
      <span class="scrubber">
        <i style=${{ left: place }}></i>
        <input type="range" aria-label="Time" aria-valuetext=${caption(t)} min=${first} max=${last} value=${steps(t)}
          onInput=${(event) => goTo(moment + notch * event.target.valueAsNumber)} />
      </span>
      <output aria-live="off">${caption(t)}</output>
    </div>
  </div>`;
}
