// The watches: each one's plan, what Glance says of it, and its teaching.

import { act, usePolled } from "./api.js";
import { Changes } from "./changes.js";
import { Dialog } from "./dialog.js";
import { CameraCard, useCamera } from "./drawing.js";
import { Examples, LeastSure, marksOf } from "./examples.js";
import { counted, onTheClock } from "./format.js";
import { ScreenHead } from "./forms.js";
import { Link, navigate, useRoute } from "./router.js";
import { Teach, watchAddress } from "./teach.js";
import { Badge, Card, Empty, Facts, Fault, Icon, html, useRef, useState } from "./ui.js";
import { WatchEditor } from "./watch_editor.js";

const TONES = { met: "alert", refused: "warn", unknown: "warn", "not in force": "warn", "Glance is off": "warn" };
const SNOOZES = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "1 day": 86_400, "1 week": 604_800 };

const State = ({ watch: { state } }) => state && html`<${Badge} tone=${TONES[state]}>${state}<//>`;

const notesOf = (watch) =>
  [
    watch.note,
    watch.state === "snoozed" && `snoozed until ${onTheClock(watch.snoozed_until_unix_s)}`,
    watch.score != null && `score ${watch.score.toFixed(2)}`,
    watch.alerts != null && `${counted(watch.alerts, "alert")} in this run`,
    watch.twins.length > 0 && `also written as “${watch.twins.join("”, “")}”`,
    !watch.kept && "from --watch, for this run only",
  ].filter(Boolean).join(" · ");

function Doings({ watch, kind, onRemoved }) {
  const [isSnoozing, setSnoozing] = useState(false);
  const { name } = watch;
  const button = (words, onClick, more = "") => html`<button class="${kind} ${more}" aria-label="${words}: ${watch.text}" onClick=${onClick}>${words}</button>`;
  const snooze = (for_s) => (setSnoozing(false), act("watches/snooze", { name, for_s }));
  if (!watch.kept) return null;
  return html`<${Link} class="button ${kind}" aria-label="Edit: ${watch.text}" to="/watches/edit?${new URLSearchParams({ name })}">Edit<//>
    ${watch.state === "snoozed" ? button("Wake", () => snooze(0)) : button("Snooze", () => setSnoozing(true))}
    ${button("Remove", async () => (await act("watches/remove", { name })) && onRemoved?.(), "danger")}
    ${isSnoozing &&
    html`<${Dialog} title="Snooze" onClose=${() => setSnoozing(false)}>
      <p><b>${watch.text}</b></p>
      <div class="chips">${Object.entries(SNOOZES).map(([words, for_s]) => html`<button onClick=${() => snooze(for_s)}>${words}</button>`)}</div>
    <//>`}`;
}

const WatchItem = ({ watch }) =>
  html`<li data-key=${watch.name}>
    <div class="head"><b><${Link} to=${watchAddress(watch)}>${watch.text}<//></b><${State} watch=${watch} /></div>
    ${watch.refusal ? html`<p class="doubt">${watch.refusal}</p>` : html`<${Facts} facts=${watch.plan.steps} />`}
    <div class="foot">
      <small>${notesOf(watch)}</small>
      <div class="doing">
        <${Link} class="button quiet" aria-label="Teach: ${watch.text}" to=${watchAddress(watch)}>Teach<//>
        <${Doings} watch=${watch} kind="quiet" />
      </div>
    </div>
  </li>`;

function NewWatch() {
  const [fault, setFault] = useState("");
  async function add(event) {
    event.preventDefault();
    const form = event.target;
    if (await act("watches/save", { fields: { text: form.elements.text.value } }, setFault)) form.reset();
  }
  return html`<form id="new-watch" onSubmit=${add}>
    <input name="text" aria-label="A new watch" placeholder="a person is at the bench" maxlength="500" required autocomplete="off" autocapitalize="none" onInput=${() => setFault("")} />
    <button class="primary">Add</button>
    <${Fault} error=${fault} />
  </form>`;
}

function WatchList({ answer, error }) {
  const marksOn = (camera) => answer.shown.filter((it) => it.cameras.includes(camera.name)).flatMap((it) => marksOf(it, true));
  return html`<div class="screen-head"><h1>Watches</h1><${Link} class="button" to="/watches/new"><${Icon} name="plus" />Watch a place<//></div>
    <div class="split review">
      <${Card} id="watches" title="Alert me when">
        <${NewWatch} />
        ${(error || answer?.fault) && html`<div class="pad"><${Fault} error=${error ?? answer.fault} /></div>`}
        ${answer?.shown.length === 0 && !answer.fault && html`<${Empty}>Say what is worth an alert, in plain words: “nobody is in the room”, “two or more people for 5 minutes”.<//>`}
        <ul class="items">${answer?.shown.map((it) => html`<${WatchItem} key=${it.name} watch=${it} />`)}</ul>
      <//>
      <div class="stack">
        ${answer?.cameras.map((it) => html`<${CameraCard} key=${it.name} camera=${it} marks=${marksOn(it)} />`)}
        <${Changes} key="changes" about="watches,examples" />
      </div>
    </div>`;
}

function Lesson({ camera, watch }) {
  const teach = html`<div class="teaching"><${Teach} moment=${useCamera(camera).moment} watch=${watch.name} isOwnScreen /></div>`;
  return html`<${CameraCard} camera=${camera} marks=${marksOf(watch)} footer=${teach} />`;
}

function OneWatch({ watch, cameras }) {
  const own = cameras.filter((it) => watch.cameras.includes(it.name));
  return html`<${ScreenHead} back="/watches" title=${watch.text}>
      <${State} watch=${watch} />
      <div class="actions"><${Doings} watch=${watch} kind="" onRemoved=${() => navigate("/watches", { replace: true })} /></div>
    <//>
    <div class="split">
      <div class="stack">
        ${own.map((it) => html`<${Lesson} key=${it.name} camera=${it} watch=${watch} />`)}
        <${Card} key="plan" title="Its plan" class="plan">
          <div class="pad">
            ${watch.refusal && html`<p class="doubt">${watch.refusal}</p>`}
            ${watch.plan && html`<${Facts} facts=${watch.plan.steps} />`}
            <small>${notesOf(watch)}</small>
          </div>
        <//>
      </div>
      <div class="stack">
        ${own.length > 0 && html`<${LeastSure} key="doubts" watch=${watch} size=${own[0].size} />`}
        <${Examples} key="examples" watch=${watch} />
        <${Changes} key="changes" about="watches,examples" />
      </div>
    </div>`;
}

export function WatchesScreen() {
  const { parts, query, address } = useRoute();
  const polled = usePolled("watches");
  // What is being typed outlasts a restart of the agent, and a change of the watch's name.
  const last = useRef({});
  const answer = (last.current.answer = polled.answer ?? last.current.answer);
  const found = answer?.shown.find((it) => it.name === query.name);
  const watch = found ?? (parts[1] === "edit" && last.current.watch?.name === query.name ? last.current.watch : undefined);
  last.current.watch = watch;
  if (!parts[1]) return html`<${WatchList} ...${polled} />`;
  if (!answer) return html`<${Fault} error=${polled.error} />`;
  if (parts[1] === "new" || (watch && parts[1] === "edit")) return html`<${WatchEditor} key=${address} watch=${watch} cameras=${answer.cameras} />`;
  if (!watch) return html`<${ScreenHead} back="/watches" title=${query.name} /><${Empty}>${answer.fault ?? "No watch has this name now."}<//>`;
  return html`<${OneWatch} key=${watch.name} watch=${watch} cameras=${answer.cameras} />`;
}
