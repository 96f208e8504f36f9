// What is live: a strip above the history, and a screen of its own.

import { Activity } from "./activity.js";
import { momentUrl, usePolled } from "./api.js";
import { counted, elapsed, timeOfDay } from "./format.js";
import { Gauges } from "./gauges.js";
import { contact, useLive } from "./live.js";
import { Plot } from "./plots.js";
import { Link } from "./router.js";
import { Stage } from "./stage.js";
import { Teach } from "./teach.js";
import { Badge, Card, Empty, Icon, html } from "./ui.js";

const PLOT_S = 60;
const IN_STRIP = { pictures: 2, watches: 4, gauges: 2 };
const WATCH_TONES = { met: "alert", refused: "warn", unknown: "warn", "not in force": "warn", "Glance is off": "warn" };

function lastMinute(now) {
  const span = Math.min(PLOT_S, Math.max(10, now));
  return { from: now - span, to: now, ends: [`${Math.round(span)} s ago`, "now"] };
}

export function NotLive() {
  const isElsewhere = contact.use((it) => it.kind === "served" && it.state.elsewhere);
  const isKnown = contact.use((it) => it.kind === "served" || it.kind === "ended");
  const words = isElsewhere
    ? html`<b>An agent is running on this home, without this page.</b> Its history arrives here, and Stop reaches it.`
    : html`<b>${isKnown ? "Nothing is live." : "Nothing is known to be live."}</b>
        ${" "}An agent that starts on this home with <code>--web</code> and this port appears here by itself.`;
  return html`<section class="card not-live"><${Icon} name="live" /><p>${words}</p></section>`;
}

function SensorPicture({ sensor, tallest }) {
  const { name, size, moment, marks, tone, state } = sensor;
  return html`<div class="seen ${tone}">
    <${Stage} size=${size} src=${moment && momentUrl(moment)} marks=${tone === "bad" ? [] : marks} alt="What ${name} sees" tallest=${tallest} />
    ${(tone === "bad" || !moment) && html`<p class="absent">${moment ? state : "no picture yet"}</p>`}
  </div>`;
}

const SensorBadges = ({ sensor }) =>
  html`${sensor.local_only && html`<${Badge}>local only<//>`}<${Badge} tone=${sensor.tone}>${sensor.state}<//>`;

function WatchStates() {
  const watches = usePolled("watches").answer?.shown;
  const isMet = (watch) => watch.state === "met";
  const shown = watches?.toSorted((a, b) => isMet(b) - isMet(a)).slice(0, IN_STRIP.watches);
  const more = watches?.length > IN_STRIP.watches ? `All ${watches.length}` : "Edit";
  return html`<${Card} title="Watches" class="watch-states" actions=${html`<${Link} to="/watches">${shown?.length ? more : "Add one"}<//>`}>
    ${shown?.length === 0 && html`<${Empty}>Say what is worth an alert, in plain words.<//>`}
    <ul class="items">
      ${shown?.map((it) => html`<li key=${it.name}><div class="head"><b>${it.text}</b><${Badge} tone=${WATCH_TONES[it.state]}>${it.state}<//></div></li>`)}
    </ul>
  <//>`;
}

export function LiveStrip() {
  const live = useLive();
  if (!live) return html`<${NotLive} />`;
  const seeing = live.sensors.filter((it) => it.size[0]);
  const gauges = live.plots.shown.filter((it) => !it.tripwire);
  const more = gauges.length > IN_STRIP.gauges ? `All ${gauges.length}` : "Live";
  return html`<div class="strip">
    ${seeing.slice(0, IN_STRIP.pictures).map((sensor) =>
      html`<${Link} key=${sensor.name} to="/live" class="card camera" style=${{ "--shape": sensor.size[0] / sensor.size[1] }}>
        <${SensorPicture} sensor=${sensor} tallest="var(--strip)" />
        <span class="caption ${sensor.tone}"><i class="dot"></i>${sensor.name} · ${sensor.state}</span>
      <//>`)}
    <${WatchStates} key="watches" />
    ${gauges.length > 0 &&
    html`<${Card} key="gauges" title="Gauges" class="few-gauges" actions=${html`<${Link} to="/live">${more}<//>`}>
      <div class="gauges">${gauges.slice(0, IN_STRIP.gauges).map((it) => html`<${Plot} key=${it.key} gauge=${it} ...${lastMinute(live.now)} />`)}</div>
    <//>`}
  </div>`;
}

const Lines = ({ sensor }) => sensor.lines.map(([tag, text]) => html`<p class="heard"><span class="label">${tag}</span>${text}</p>`);

const SensorCard = ({ sensor }) =>
  html`<section class="card sensor">
    <header>
      <h2>${sensor.name}</h2>
      ${sensor.size[0] > 0 && html`<small>${sensor.size.join(" × ")}</small>`}
      <${SensorBadges} sensor=${sensor} />
      ${sensor.moment &&
      html`<div class="actions"><${Link} class="button" to="/rules/new?source=${encodeURIComponent(sensor.name)}">Make a rule<//></div>`}
    </header>
    ${sensor.size[0] > 0 && html`<${SensorPicture} sensor=${sensor} tallest="58vh" />`}
    <${Lines} sensor=${sensor} />
    ${sensor.moment && html`<div class="teaching"><${Teach} moment=${sensor.moment} /></div>`}
  </section>`;

function JustNow({ origin }) {
  const rows = usePolled("activity").answer?.rows ?? [];
  return html`<${Activity} title="Just now" rows=${rows} time=${(t) => (origin ? timeOfDay(origin + t) : elapsed(t))} />`;
}

export function LiveScreen() {
  const live = useLive();
  const head = html`<div class="screen-head"><h1>Live</h1>${live && html`<small>${counted(live.sensors.length, "sensor")}</small>`}</div>`;
  if (!live) return html`${head}<${NotLive} />`;
  const sensors = live.sensors.toSorted((a, b) => Boolean(b.size[0]) - Boolean(a.size[0]));
  return html`${head}
    <div class="split review">
      <div class="stack">
        ${sensors.map((it) => html`<${SensorCard} key=${it.name} sensor=${it} />`)}
        <${Gauges} key="gauges" plots=${live.plots} nothing="Each gauge that a rule reads is plotted here." ...${lastMinute(live.now)} />
      </div>
      <div class="stack"><${WatchStates} /><${JustNow} origin=${live.origin_unix_s} /></div>
    </div>`;
}
