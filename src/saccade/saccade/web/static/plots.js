// A gauge over time, with the thresholds of its rules. A point is [t, low, high, last].

import { compact, reading } from "./format.js";
import { useWidth } from "./stage.js";
import { html, useLayoutEffect, useRef, useState } from "./ui.js";

const HEIGHT_PX = 92;
const AXIS_PX = 40;

function holds(value, comparison, limit) {
  if (value == null) return false;
  const [below, equal, above] = [value < limit, value === limit, value > limit];
  return { "<": below, ">": above, "==": equal, "<=": !above, ">=": !below, "!=": !equal }[comparison];
}

// In steps, as a reading stands until the next. It breaks where the value is unknown.
function stepsOf(points, from, to) {
  const [times, values] = [[], []];
  const add = (t, value) => (times.push(Math.min(to, Math.max(from, t))), values.push(value));
  let before = null;
  for (const [t, low, high, last] of points.slice(Math.max(0, points.findLastIndex(([t]) => t <= from)))) {
    if (t > to) break;
    for (const value of t < from ? [last] : [before, low, high, last]) add(t, value);
    before = last;
  }
  add(to, before);
  return [times, values];
}

function rangeOf({ share, limits }, least, most) {
  const values = [least, most, ...limits.map(([, limit]) => limit)].filter((it) => it != null);
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  if (share && low >= 0) return [0, Math.max(high, [0.02, 0.1, 0.2].find((it) => high < it) ?? 1)];
  const margin = (high - low || Math.abs(high) || 1) / 10;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

function drawLimits(chart, { gauge, at, moments = [] }, colour) {
  const { ctx, bbox } = chart;
  const line = (...ends) => (ctx.beginPath(), ctx.moveTo(...ends[0]), ctx.lineTo(...ends[1]), ctx.stroke());
  ctx.save();
  ctx.fillStyle = ctx.strokeStyle = colour("alert");
  ctx.lineWidth = devicePixelRatio;
  for (const [sign, limit] of gauge.limits) {
    const y = chart.valToPos(limit, "y", true);
    const edge = { "<": bbox.top + bbox.height, ">": bbox.top }[sign[0]] ?? y;
    ctx.globalAlpha = 0.09;
    ctx.fillRect(bbox.left, y, bbox.width, edge - y);
    ctx.globalAlpha = 1;
    ctx.setLineDash([4 * devicePixelRatio]);
    line([bbox.left, y], [bbox.left + bbox.width, y]);
  }
  ctx.setLineDash([]);
  for (const t of at == null ? moments : [...moments, at]) {
    const x = chart.valToPos(t, "x", true);
    ctx.strokeStyle = colour(t === at ? "ink" : "alert");
    if (x >= bbox.left && x <= bbox.left + bbox.width) line([x, bbox.top], [x, bbox.top + bbox.height]);
  }
  ctx.restore();
}

function newChart(place, shown, onPoint) {
  const colour = (name) => getComputedStyle(place).getPropertyValue(`--${name}`);
  const tick = (value) => (shown.current.gauge.share ? reading(value, true) : compact(value));
  const options = {
    width: place.clientWidth || 200,
    height: HEIGHT_PX,
    padding: [7, 0, 7, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: () => [shown.current.from, shown.current.to] },
      y: { range: (_, least, most) => rangeOf(shown.current.gauge, least, most) },
    },
    axes: [
      { show: false },
      {
        size: AXIS_PX,
        space: 26,
        gap: 4,
        font: `10.5px ${getComputedStyle(place).fontFamily}`,
        stroke: () => colour("faint"),
        ticks: { show: false },
        grid: { stroke: () => colour("line"), width: 1 },
        values: (_, values) => values.map(tick),
      },
    ],
    series: [{}, { stroke: () => colour("accent"), width: 1.75, points: { show: false } }],
    hooks: {
      draw: [(chart) => drawLimits(chart, shown.current, colour)],
      setCursor: [(chart) => onPoint(chart.cursor.left >= 0 ? chart.posToVal(chart.cursor.left, "x") : null)],
    },
  };
  return new uPlot(options, [[], []], place);
}

// `at` and `moments` are marked with lines. `summary` stands in for the latest value, where the
// plot is of the past. The value under the pointer stands in for either.
export function Plot({ gauge, from, to, ends = [], at, moments, summary }) {
  const [place, chart, shown] = [useRef(), useRef(), useRef()];
  const [pointed, setPointed] = useState(null);
  shown.current = { gauge, from, to: Math.max(to, from + 0.001), at, moments };
  useLayoutEffect(() => {
    chart.current = newChart(place.current, shown, setPointed);
    return () => chart.current.destroy();
  }, []);
  useLayoutEffect(() => chart.current.setData(stepsOf(gauge.points, from, shown.current.to)), [gauge, from, to, at]);
  useWidth(place, () => place.current.clientWidth && chart.current.setSize({ width: place.current.clientWidth, height: HEIGHT_PX }));

  const value = gauge.points.findLast(([t]) => t <= (pointed ?? Infinity))?.[3];
  const words = pointed == null ? summary : null;
  const isPast = !words && gauge.limits.some((limit) => holds(value, ...limit));
  const limits = gauge.limits.map(([sign, limit]) => `${sign} ${reading(limit, gauge.share)}`);
  return html`<figure class="plot">
    <figcaption>
      <div><b>${gauge.name}</b><small>${gauge.measures}</small></div>
      <span class="value ${isPast ? "past" : ""} ${words || value == null ? "faint" : ""}">${words ?? reading(value, gauge.share)}</span>
    </figcaption>
    <div class="chart" ref=${place} role="img" aria-label="${gauge.name} over time"></div>
    <div class="axis">
      <span>${ends[0]}</span>
      ${limits.length > 0 && html`<span class="limits">threshold ${limits.join(", ")}</span>`}
      <span>${ends[1]}</span>
    </div>
  </figure>`;
}
