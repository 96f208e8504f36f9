// A card of plots. The user's own come first, and the tripwires' are folded away.

import { counted, reading } from "./format.js";
import { Plot } from "./plots.js";
import { Card, Empty, html } from "./ui.js";

function rangeOf({ points, share }) {
  const values = points.flatMap(([, low, high]) => (low == null ? [] : [low, high]));
  const ends = values.length ? [Math.min(...values), Math.max(...values)] : [null];
  return [...new Set(ends.map((it) => reading(it, share)))].join(" to ");
}

// Those that are of the past have their range in place of their latest value.
export function Gauges({ plots, isPast, nothing, ...span }) {
  const drawn = (gauges) =>
    html`<div class="gauges">${gauges.map((it) => html`<${Plot} key=${it.key} gauge=${it} summary=${isPast ? rangeOf(it) : undefined} ...${span} />`)}</div>`;
  const [own, tripwires] = [false, true].map((is) => plots.shown.filter((it) => Boolean(it.tripwire) === is));
  return html`<${Card} title="Gauges">
    ${own.length ? drawn(own) : nothing && html`<${Empty}>${nothing}<//>`}
    ${tripwires.length > 0 && html`<details class="folded"><summary>${counted(tripwires.length, "tripwire")}</summary>${drawn(tripwires)}</details>`}
    ${plots.more > 0 && html`<${Empty}>And ${counted(plots.more, "more gauge")}.<//>`}
  <//>`;
}
