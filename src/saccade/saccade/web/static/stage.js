// A picture with its regions and their labels, which never lie on one another.

import { Picture } from "./picture.js";
import { html, useLayoutEffect, useRef } from "./ui.js";

const GAP_PX = 2;
const MOST_STACKED = 8;

export function useWidth(element, onChange) {
  const latest = useRef();
  latest.current = onChange;
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => requestAnimationFrame(() => element.current && latest.current()));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
}

export const cornersOf = ([x, y, width, height]) => [[x, y], [x + width, y], [x + width, y + height], [x, y + height]];

export function boxOf(corners) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((it) => it[axis]));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return [x, y, Math.max(...xs) - x, Math.max(...ys) - y];
}

const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];

// Each label takes the nearest free place: under its box, above it, or inside it. One that finds
// none is hidden.
function placeLabels(stage, marks, size) {
  const [across, down] = [stage.clientWidth, stage.clientHeight];
  const labels = [...stage.querySelectorAll(".mark-label")];
  const sizes = labels.map((it) => [it.offsetWidth, it.offsetHeight]);
  const taken = [];
  labels.forEach((label, at) => {
    const [x, y, , height] = marks[at].box.map((it) => (it * across) / size[0]);
    const [wide, high] = sizes[at];
    const left = Math.max(0, Math.min(x, across - wide));
    const steps = Array.from({ length: MOST_STACKED }, (_, n) => GAP_PX + n * (high + GAP_PX));
    const tops = [...steps.map((it) => y + height + it), ...steps.map((it) => y - high - it), ...steps.map((it) => y + it)];
    const places = tops.filter((top) => top >= 0 && top + high <= down).map((top) => [left, top, wide, high]);
    const place = places.find((it) => !taken.some((other) => overlap(it, other)));
    if (place) taken.push(place);
    Object.assign(label.style, place ? { left: `${place[0]}px`, top: `${place[1]}px`, visibility: "visible" } : { visibility: "hidden" });
  });
}

// A mark has a `kind`, a `label`, and a `box` or a `polygon` in the pixels of a picture of `size`.
export function Stage({ size, src, marks = [], alt, tallest = "56vh", children }) {
  const stage = useRef();
  const labelled = marks.filter((it) => it.label).map((it) => ({ ...it, box: it.box ?? boxOf(it.polygon) }));
  const place = () => placeLabels(stage.current, labelled, size);
  useLayoutEffect(place, [JSON.stringify([labelled, size])]);
  useWidth(stage, place);
  const style = { aspectRatio: `${size[0]} / ${size[1]}`, maxWidth: `calc(${tallest} * ${size[0] / size[1]})` };
  const outline = (mark) => (mark.polygon ?? cornersOf(mark.box)).join(" ");
  return html`<div class="stage" style=${style} ref=${stage}>
    ${src && html`<${Picture} src=${src} alt=${alt} />`}
    <svg viewBox="0 0 ${size[0]} ${size[1]}" preserveAspectRatio="none" aria-hidden="true">
      ${marks.map((it) => html`<polygon class="mark-edge" points=${outline(it)} /><polygon class="mark ${it.kind}" points=${outline(it)} />`)}
    </svg>
    <div>${labelled.map((it) => html`<span class="mark-label ${it.kind}">${it.label}</span>`)}</div>
    ${children}
  </div>`;
}
