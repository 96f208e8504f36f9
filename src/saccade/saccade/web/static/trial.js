// What a draft would have done in the recordings.

import { momentUrl, post, useAnswer } from "./api.js";
import { counted, dayOf, onTheClock, startOf } from "./format.js";
import { Plot } from "./plots.js";
import { Card, Fault, html, useEffect, useState } from "./ui.js";

const POLL_MS = 300;
const PICTURES = 8;
const THUMBNAIL_PX = 240;

const lately = (seconds) => () => [Date.now() / 1000 - seconds, Date.now() / 1000];
const SPANS = {
  "Last 24 hours": lately(86_400),
  Yesterday: () => [-1, 0].map((days) => startOf(dayOf(Date.now() / 1000), { days })),
  "Last hour": lately(3600),
  "Last 7 days": lately(7 * 86_400),
};

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

function Outcome({ trial, camera, name }) {
  const { summary, judged, firings, fired, really_fired, caveats, plots } = trial;
  const [from, to] = [Math.min(...judged.map((it) => it[0])), Math.max(...judged.map((it) => it[1]))];
  const span = { from, to, ends: [from, to].map(onTheClock), moments: firings.map((it) => it.unix_s) };
  const firing = ({ run, t, unix_s }) =>
    html`<li>
      ${camera && html`<img src=${momentUrl({ run, source: camera.name, t }, THUMBNAIL_PX)} alt="" onError=${({ target }) => (target.hidden = true)} />`}
      <time>${onTheClock(unix_s)}</time>
    </li>`;
  return html`<div class="pad outcome" role="status">
      <p><b>${summary}</b>${name && judged.length > 0 && ` As it was saved then, ${name} fired ${counted(really_fired, "time")}.`}</p>
      ${caveats.map((it) => html`<p class="doubt">${sentence(it)}</p>`)}
      ${fired > 0 && html`<ol class="firings">${firings.slice(0, PICTURES).map(firing)}</ol>`}
      ${fired > PICTURES && html`<small>These are the first ${PICTURES}.</small>`}
    </div>
    ${judged.length > 0 && html`<div class="gauges">${plots.map((it) => html`<${Plot} key=${it.key} gauge=${it} summary=" " ...${span} />`)}</div>`}`;
}

// `draft` is null while it has a mistake. `name` is the rule's, if it has been saved before.
export function Trial({ draft, camera, name }) {
  const [span, setSpan] = useState(Object.keys(SPANS)[0]);
  const [tried, setTried] = useState({});
  const { answer, error } = useAnswer(tried.id && "rules/trial", { id: tried.id }, { periodMs: (it) => (it?.done ? 0 : POLL_MS) });
  useEffect(() => () => tried.id && post("rules/trial/cancel", { id: tried.id }).catch(() => {}), [tried.id]);
  const asked = JSON.stringify([draft, span]);
  async function start() {
    const [since_unix_s, until_unix_s] = SPANS[span]();
    setTried({ asked, ...(await post("rules/trial", { ...draft, since_unix_s, until_unix_s }).catch((error) => ({ error }))) });
  }
  const isRunning = tried.id && !answer?.done && !error;
  const isStale = tried.id && tried.asked !== asked;
  return html`<${Card} title="What would this have done?" class="trial">
    <div class="pad asking">
      <select aria-label="When" value=${span} onInput=${({ target }) => setSpan(target.value)}>${Object.keys(SPANS).map((it) => html`<option>${it}</option>`)}</select>
      ${isRunning
        ? html`<button type="button" onClick=${() => setTried({})}>Cancel</button><progress aria-label="The trial's progress" value=${answer?.share_done || undefined}></progress>`
        : html`<button type="button" disabled=${!draft} onClick=${start}>Try it on the recordings</button>`}
      <${Fault} error=${tried.error ?? error ?? answer?.error} />
      ${isStale && !isRunning && html`<small>This answer is for what stood here before: try it again.</small>`}
    </div>
    ${answer?.summary && html`<div class=${isStale ? "stale" : ""}><${Outcome} trial=${answer} camera=${camera} name=${name} /></div>`}
  <//>`;
}
