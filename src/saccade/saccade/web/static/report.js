// Draws the report from the data in its own file, with the page's own parts.

import { Activity } from "./activity.js";
import { Player } from "./clip.js";
import { Dialog } from "./dialog.js";
import { Days, EntryBadges, correctionText, factsOf } from "./entries.js";
import { compact, counted, dated, lasting, longDate, shortDate, timeOfDay } from "./format.js";
import { Gauges } from "./gauges.js";
import { ModelTable } from "./models.js";
import { Badge, Card, Empty, Facts, Store, html, render, useState } from "./ui.js";

const run = JSON.parse(document.getElementById("data").textContent);
const opened = new Store(null);
const clock = (t) => run.origin_unix_s + t;
const isLong = shortDate(clock(run.start)) !== shortDate(clock(run.end));
const time = (t) => `${isLong ? `${shortDate(clock(t))} ` : ""}${timeOfDay(clock(t))}`;
const ends = [time(run.start), time(run.end)];

const Opener = ({ entry, ...rest }) => html`<button onClick=${() => opened.set(entry)} ...${rest} />`;

function Opened({ entry }) {
  const [t, setT] = useState(entry.t);
  const { clip, picture } = entry;
  // The frame that the model was shown may be sharper than the snapshot of it.
  const own = clip?.frames.find((it) => it.t === entry.picture_t)?.digest ?? picture;
  return html`<${Dialog} title=${entry.text} wide=${Boolean(picture)} onClose=${() => opened.set(null)}>
    <p class="when"><time>${dated(entry.unix_s)}</time><${EntryBadges} entry=${entry} /></p>
    <div class=${picture ? "split review" : ""}>
      ${clip
        ? html`<${Player} clip=${clip} t=${t} setT=${setT} moment=${entry.t} pictureOf=${(frame) => run.pictures[t === entry.t ? own : frame.digest]} />`
        : picture && html`<img class="kept" src=${run.pictures[picture]} alt="Its picture" />`}
      <${Facts} facts=${[...factsOf(entry), ["Correction", entry.correction && correctionText(entry)]]} />
    </div>
  <//>`;
}

// For the eye. The lists below have the same, for the keyboard.
function Tracks() {
  const share = (seconds) => `${(100 * Math.max(0, seconds)) / (run.end - run.start || 1)}%`;
  const ofKind = (kind) => run.entries.filter((it) => it.kind === kind).map((it) => [it.t, it.t, it.text]);
  const ofLane = (lane) => run.activity.filter((it) => it.lane === lane).map((it) => [it.t, it.last_t, it.title]);
  const tracks = [
    ["Incidents", "alert", ofKind("incident")],
    ["Missed", "learning", ofKind("missed")],
    ["Reflexes", "reflex", ofLane("reflex")],
    ["Glances", "glance", ofLane("glance")],
    ["Warnings", "warn", ofKind("warning")],
  ];
  const mark = ([from, to, text]) => html`<i style=${{ left: share(from - run.start), width: share(to - from) }} title="${time(from)}  ${text}"></i>`;
  return html`<div class="tracks" aria-hidden="true">
    ${tracks.map(([name, tone, marks]) => marks.length > 0 && html`<span>${name}</span><div class="track ${tone}">${marks.map(mark)}</div>`)}
    <span></span>
    <div class="ticks">${ends.map((text) => html`<span>${text}</span>`)}</div>
  </div>`;
}

function watchItem({ name, alerts, added_t, removed_t }) {
  const notes = [counted(alerts, "alert"), added_t != null && `added at ${time(added_t)}`, removed_t != null && `removed at ${time(removed_t)}`];
  return html`<li>
    <div class="head"><b>${name}</b>${removed_t != null && html`<${Badge}>removed<//>`}</div>
    <small>${notes.filter(Boolean).join(" · ")}</small>
  </li>`;
}

const ruleItem = ({ name, state, when, action, fired, performed }) =>
  html`<li>
    <div class="head"><b>${name}</b><${Badge} tone=${state === "live" ? "good" : ""}>${state}<//></div>
    <p class="logic"><code>${when}</code> → <code>${action}</code></p>
    <small>${fired ? `fired ${counted(fired, "time")}, ${performed || "none"} performed` : "has not fired"}</small>
  </li>`;

const List = ({ items, nothing }) => (items.length ? html`<ul class="items">${items}</ul>` : html`<${Empty}>${nothing}<//>`);

function Report() {
  const entry = opened.use();
  const tiles = {
    Recorded: lasting(run.end - run.start),
    Incidents: compact(run.counts.incidents),
    Corrections: compact(run.counts.corrections),
    Reflexes: compact(run.counts.reflexes),
    Glances: compact(run.counts.glances),
    Tokens: compact(run.models.reduce((sum, it) => sum + it.tokens, 0)),
  };
  return html`<div class="screen">
    ${run.notes.map((text) => html`<p class="notice">${text}</p>`)}
    <section class="card" aria-label="Summary">
      <div class="tiles">${Object.entries(tiles).map(([name, figure]) => html`<div class="tile"><b>${figure}</b><span>${name}</span></div>`)}</div>
      <${Tracks} />
    </section>
    <${Days} entries=${run.entries} nameOf=${longDate} pictureOf=${(it) => run.pictures[it.picture]} Opener=${Opener} />
    <div class="split">
      <div class="stack">
        ${run.plots.shown.length > 0 && html`<${Gauges} plots=${run.plots} from=${run.start} to=${run.end} ends=${ends} isPast />`}
        <${Card} title="Watches"><${List} items=${run.watches.map(watchItem)} nothing="There was no watch." /><//>
        <${Card} title="Rules">
          <${List} items=${run.rules.shown.filter((it) => !it.tripwire).map(ruleItem)} nothing="There was no rule." />
          ${run.rules.more > 0 && html`<${Empty}>And ${counted(run.rules.more, "more rule")}.<//>`}
        <//>
        <${Card} title="Models"><${ModelTable} models=${run.models} /><//>
      </div>
      <${Activity} title="Activity" rows=${run.activity} time=${time} />
    </div>
    <small>Written by saccade ${run.version}. Times are in this browser's zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.</small>
    ${entry && html`<${Opened} entry=${entry} />`}
  </div>`;
}

document.getElementById("about").textContent = [dated(clock(run.start)), run.sensors.join(", ")].filter(Boolean).join(" · ");
document.getElementById("main").replaceChildren();
render(html`<${Report} />`, document.getElementById("main"));
