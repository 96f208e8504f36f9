// Drawing a rectangle or a polygon on a camera's picture, by mouse or by finger.

import { momentUrl } from "./api.js";
import { onTheClock } from "./format.js";
import { useLive } from "./live.js";
import { Stage, boxOf, cornersOf } from "./stage.js";
import { Badge, html, useRef } from "./ui.js";

const LEAST_DRAG_PX = 4;
const SIDES = ["X", "Y", "Width", "Height"];

export const isRegion = (it) => Array.isArray(it) && it.length === 4 && it.every(Number.isFinite);
export const isPolygon = (it) => Array.isArray(it) && it.every((corner) => corner?.length === 2 && corner.every?.(Number.isFinite));
export const middleOf = ([across, down]) => [across * 0.35, down * 0.35, across * 0.3, down * 0.3].map(Math.round);

// The one that a `source` or a `sensor` key names. Without a name it is the first.
export const cameraNamed = (cameras, name) => (name ? cameras.find((it) => it.names.includes(name)) : cameras[0]);

// A camera as it is now, or as it was last recorded.
export function useCamera(camera) {
  const sensor = useLive()?.sensors.find((it) => it.name === camera?.name && it.moment);
  return sensor ? { ...camera, moment: sensor.moment, size: sensor.size } : camera;
}

export function CameraCard({ camera, marks, hint, footer, children }) {
  const { name, size, moment, recorded_unix_s } = useCamera(camera);
  return html`<section class="card easel">
    <header>
      <h2>${name}</h2>
      <small>${size.join(" × ")}</small>
      ${recorded_unix_s ? html`<${Badge}>as recorded at ${onTheClock(recorded_unix_s)}<//>` : html`<${Badge} tone="good">live<//>`}
    </header>
    <div class="seen"><${Stage} size=${size} src=${momentUrl(moment)} marks=${marks} alt="What ${name} sees" tallest="50vh">${children}<//></div>
    ${hint && html`<p class="hint">${hint}</p>`}
    ${footer}
  </section>`;
}

// It lies on a `Stage`. With `polygon`, a tap adds a corner; else a drag draws the `region` anew.
// Each corner can be dragged. With `scrolls`, a finger that goes up or down scrolls the page, so
// that a saved place is not drawn anew by mistake.
export function Drawing({ size, region, polygon, scrolls, onChange, onEnd }) {
  const [surface, drag] = [useRef(), useRef()];
  const corners = polygon ?? (region ? cornersOf(region) : []);

  function point({ clientX, clientY }) {
    const box = surface.current.getBoundingClientRect();
    const shares = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    return shares.map((share, axis) => Math.round(Math.min(1, Math.max(0, share)) * size[axis]));
  }

  function start(event, { corner, after }) {
    if (event.button) return;
    event.stopPropagation();
    surface.current.setPointerCapture(event.pointerId);
    let shapeAt = (to) => corners.with(corner, to);
    if (!polygon) {
      const fixed = corner == null ? point(event) : corners[(corner + 2) % 4];
      shapeAt = (to) => boxOf([fixed, to]).map((it, at) => (at < 2 ? Math.min(it, size[at] - 1) : Math.max(1, it)));
    } else if (corner == null) {
      shapeAt = (to) => corners.toSpliced(after ?? corners.length, 0, to);
      onChange(shapeAt(point(event)));
    }
    drag.current = { shapeAt, before: polygon ?? region, x: event.clientX, y: event.clientY };
  }

  function move(event) {
    const it = drag.current;
    if (!it || (!it.shape && Math.hypot(event.clientX - it.x, event.clientY - it.y) < LEAST_DRAG_PX)) return;
    onChange((it.shape = it.shapeAt(point(event))));
  }

  function end() {
    if (drag.current?.shape) onEnd?.(drag.current.shape);
    drag.current = null;
  }

  function cancel() {
    if (drag.current) onChange(drag.current.before);
    drag.current = null;
  }

  const handle = (kind, [x, y], what) =>
    html`<i class="handle ${kind}" style=${{ left: `${(100 * x) / size[0]}%`, top: `${(100 * y) / size[1]}%` }} onPointerDown=${(event) => start(event, what)}></i>`;
  const halfway = (at) => corners[at].map((it, axis) => (it + corners[(at + 1) % corners.length][axis]) / 2);
  return html`<div class="drawing ${scrolls ? "scrolls" : ""}" ref=${surface} onPointerDown=${(event) => start(event, {})} onPointerMove=${move} onPointerUp=${end} onPointerCancel=${cancel}>
    <svg viewBox="0 0 ${size[0]} ${size[1]}" preserveAspectRatio="none" aria-hidden="true">
      ${corners.length > 2 && html`<path class="outside" d="M0 0H${size[0]}V${size[1]}H0ZM${corners.join(" ")}Z" />`}
      <polygon class="mark-edge" points=${corners.join(" ")} />
      <polygon class="mark draft" points=${corners.join(" ")} />
    </svg>
    ${polygon?.length > 2 && corners.map((_, at) => handle("halfway", halfway(at), { after: at + 1 }))}
    ${corners.map((it, corner) => handle("corner", it, { corner }))}
  </div>`;
}

export const hintFor = ({ region, polygon }) =>
  polygon ? "Tap each corner in turn, walking round the place. Drag one to move it." : region && "Drag on the picture to draw the region, or drag a corner.";

// The choice of the whole picture, a rectangle or a polygon, and the same in numbers for the keyboard.
export function PlaceFields({ size, region, polygon, takesPolygon, onChange }) {
  const shapes = [
    ["Whole picture", !region && !polygon, {}],
    ["Rectangle", region, { region: polygon?.length > 2 ? boxOf(polygon) : middleOf(size) }],
    ...(takesPolygon ? [["Polygon", polygon, { polygon: [] }]] : []),
  ];
  const choose = (place) => onChange({ region: null, polygon: null, ...place });
  const typeCorners = ({ target }) => {
    const numbers = target.value.match(/\d+/g)?.map(Number) ?? [];
    onChange({ polygon: numbers.flatMap((x, at) => (at % 2 || at + 1 === numbers.length ? [] : [[x, numbers[at + 1]]])) });
  };
  return html`<div class="place">
    <div class="chips" role="group" aria-label="Where to look">
      ${shapes.map(([name, isChosen, place]) => html`<button type="button" class="chip" aria-pressed=${Boolean(isChosen)} onClick=${() => isChosen || choose(place)}>${name}</button>`)}
    </div>
    ${isRegion(region) &&
    html`<div class="fields sides">
      ${SIDES.map((side, at) => html`<label>${side}<input type="number" min="0" value=${region[at]} onInput=${({ target }) => target.value && onChange({ region: region.with(at, Math.round(target.valueAsNumber)) })} /></label>`)}
    </div>`}
    ${isPolygon(polygon) &&
    html`<div class="corners">
      <label>Corners<input class="code" key=${polygon.join(" ")} defaultValue=${polygon.join("  ")} placeholder="x,y  x,y  x,y" onChange=${typeCorners} /></label>
      <button type="button" disabled=${!polygon.length} onClick=${() => onChange({ polygon: polygon.slice(0, -1) })}>Remove the last</button>
    </div>`}
  </div>`;
}
