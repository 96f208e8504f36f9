// Search in words. A score cannot tell that a thing was never there, so hits are "the nearest".

import { act, pictureUrl, useAnswer, withQuery } from "./api.js";
import { poseOf } from "./entries.js";
import { onTheClock } from "./format.js";
import { Link, navigate, useRoute } from "./router.js";
import { Badge, Empty, Fault, Icon, html, useEffect } from "./ui.js";

const PATIENCE_MS = 120_000; // the model may have to load
const PROGRESS_MS = 1000;
const KINDS = { ocr: "on screen", speech: "heard", log: "log", alert: "alert", warning: "warning" };
const SPANS = { "": "Any time", 1: "The last hour", 24: "The last 24 hours", 168: "The last 7 days" };
const EXAMPLES = ["a red toolbox on the floor", "someone carrying a box", "the door is open"];

export const searchPicture = (id) => pictureUrl("search", { id });

export function SearchBox({ words = "", hours, autofocus }) {
  function submit(event) {
    event.preventDefault();
    const q = event.target.elements.q.value.trim();
    if (q) navigate(withQuery("/search", { q, hours }));
  }
  return html`<form class="search" role="search" onSubmit=${submit}>
    <${Icon} name="search" />
    <input key=${words} name="q" type="search" aria-label="Search" placeholder="Search in words: a red toolbox" defaultValue=${words}
      maxlength="500" autocomplete="off" autocapitalize="none" enterkeyhint="search" ref=${autofocus ? focusOnce : null} />
  </form>`;
}

const focusOnce = (input) => input && matchMedia("(hover: hover)").matches && requestAnimationFrame(() => input.focus());

function Hit({ hit }) {
  const to = hit.incident
    ? `/incidents/${hit.incident}`
    : withQuery(`/moments/${encodeURIComponent(hit.run)}/${hit.t}`, { source: hit.source, picture: hit.picture });
  const seen = hit.twins > 1 && `Last seen ${onTheClock(hit.last_unix_s)}`;
  return html`<${Link} class="entry hit" to=${to}>
    <span class="shot">${hit.picture == null ? html`<${Icon} name="text" />` : html`<img src=${searchPicture(hit.picture)} alt="" />`}</span>
    <span class="words">
      <span class="when"><time>${onTheClock(hit.unix_s)}</time>${KINDS[hit.kind] && html`<${Badge}>${KINDS[hit.kind]}<//>`}</span>
      ${hit.text && html`<b>${hit.text}</b>`}
      ${[[hit.source, hit.twins > 1 && `${hit.twins} alike`].filter(Boolean).join(" · "), poseOf(hit), seen].filter(Boolean).map((text) => html`<small><span>${text}</span></small>`)}
    </span>
  <//>`;
}

const isBusy = (index) => ["model", "indexing"].includes(index?.phase);

function IndexProgress({ index }) {
  if (!index || (!index.fault && !isBusy(index))) return null;
  return html`<div class="card progress" role="status">
    ${isBusy(index) &&
    html`<p>${index.line}</p>
      <progress aria-label="Indexed so far" ...${index.phase === "indexing" ? { value: index.share } : {}} key=${index.phase}></progress>
      <small>The results below grow meanwhile. You can leave this screen.</small>`}
    <${Fault} error=${!isBusy(index) && index.fault} />
    ${!isBusy(index) && html`<button onClick=${() => act("search/begin")}>Try again</button>`}
  </div>`;
}

export function SearchScreen() {
  const { query } = useRoute();
  const isAsked = Boolean(query.q || query.like);
  const index = useAnswer("search/index", null, { periodMs: (it) => (isBusy(it) ? 1 : 5) * PROGRESS_MS }).answer;
  useEffect(() => void (isAsked && act("search/begin")), [query.q, query.like]);
  // Asked again at each twentieth of the index, and not at each frame.
  const version = index && `${index.phase} ${Math.floor(20 * index.share)} ${index.frames > 0}`;
  const asked = { q: query.q, like: query.like, hours: query.hours };
  const { answer, error } = useAnswer(isAsked ? "search" : null, asked, { version, patience: PATIENCE_MS });
  const onSpan = (event) => navigate(withQuery("/search", { ...query, hours: event.target.value }));

  return html`<div class="screen-head searching">
      <h1>Search</h1>
      <${SearchBox} words=${query.q} hours=${query.hours} autofocus=${!isAsked} />
      <select aria-label="When" value=${query.hours ?? ""} onChange=${onSpan}>
        ${["", 1, 24, 168].map((value) => html`<option value=${value}>${SPANS[value]}</option>`)}
      </select>
    </div>
    <${IndexProgress} index=${index} />
    <${Fault} error=${error} />
    ${!isAsked &&
    html`<div class="blank">
      <h2>Describe what you are looking for</h2>
      <${Empty}>It searches the pictures, screen text, speech, logs and alerts of every run.
        ${index?.phase === "off" && " The first search downloads a model of 1.5 GB, and indexes what is recorded."}<//>
      <div class="chips">${EXAMPLES.map((q) => html`<${Link} class="chip" to=${withQuery("/search", { q })}>${q}<//>`)}</div>
    </div>`}
    ${isAsked && !answer && !error && html`<div class="blank"><${Empty}>Searching…<//></div>`}
    ${isAsked && answer &&
    (answer.moments.length
      ? html`<section class="day">
          <h2>Nearest to ${query.q ? html`<q>${query.q}</q>` : "that picture"} <small>These come even if it was never there: check them by eye.</small></h2>
          <div class="entries">${answer.moments.map((it) => html`<${Hit} hit=${it} />`)}</div>
        </section>`
      : html`<div class="blank"><${Empty}>${isBusy(index) ? "Nothing is indexed yet." : "No picture is indexed for that time, and no text has these words."}<//></div>`)}`;
}
