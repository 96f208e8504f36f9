// A watch's examples, and the recorded frames that it is least sure of.

import { act, momentUrl, pictureUrl, useAnswer } from "./api.js";
import { Stage } from "./stage.js";
import { PATIENCE_MS, YesNo, useExamples } from "./teach.js";
import { Badge, Card, Empty, Fault, Icon, html, useRef, useState } from "./ui.js";

const THUMBNAIL_PX = 480;
const PLACES = 8;
const AT_FIRST = 24;

export const marksOf = ({ fields: { region, polygon }, text }, isLabelled) =>
  region || polygon ? [{ kind: "watch", label: isLabelled ? text : "", box: region, polygon }] : [];

const exampleUrl = (watch, id) => pictureUrl("example", { watch: watch.name, id });

const keyOf = ({ moment, offered }) => offered ?? JSON.stringify(moment);

// Each frame keeps its place until it is answered, so that a quick click never lands on another.
function useSteady(shown = []) {
  const own = useRef({ places: [], answered: new Set() }).current;
  const now = new Map(shown.map((it) => [keyOf(it), it]));
  const fresh = shown.filter((it) => !own.places.some((place) => keyOf(place) === keyOf(it)));
  const kept = own.places.map((it) => now.get(keyOf(it)) ?? (own.answered.delete(keyOf(it)) ? fresh.shift() : it));
  own.places = [...kept.filter(Boolean), ...fresh].slice(0, PLACES);
  return [own.places, (key) => own.answered.add(key)];
}

export function LeastSure({ watch, size }) {
  const { answer, error } = useAnswer("examples/doubts", { watch: watch.name }, { patience: PATIENCE_MS });
  const [shown, answered] = useSteady(answer?.shown);
  const doubt = ({ moment, offered, score }) =>
    html`<li key=${keyOf({ moment, offered })}>
      <${Stage} size=${size} src=${moment ? momentUrl(moment, THUMBNAIL_PX) : exampleUrl(watch, offered)} marks=${marksOf(watch)} alt="A recorded frame" />
      <small>${offered ? "unlike any example" : score == null ? "not judged" : `scored ${score.toFixed(2)}`}</small>
      <${YesNo} watch=${watch} picture=${{ moment, offered }} onAnswered=${() => answered(keyOf({ moment, offered }))} />
    </li>`;
  return html`<${Card} title="Least sure" class="least-sure" actions=${html`<small>Is it true in these?</small>`}>
    ${error && html`<div class="pad"><${Fault} error=${error} /></div>`}
    ${!error && !shown.length && html`<${Empty}>${answer ? "The latest recordings have no further frame to label." : "Looking through the latest recordings…"}<//>`}
    ${shown.length > 0 && html`<ul class="pad frames">${shown.map(doubt)}</ul>`}
  <//>`;
}

export function Examples({ watch }) {
  const { examples, accuracy } = useExamples(watch);
  const [most, setMost] = useState(AT_FIRST);
  const isDoubtful = ({ id }) => Boolean(accuracy?.doubtful.includes(id));
  const example = (it) =>
    html`<li key=${it.id} title=${it.origin}>
      <img src=${exampleUrl(watch, it.id)} alt="A ${it.met ? "yes" : "no"} example, from ${it.origin}" loading="lazy" />
      <div class="head">
        <${Badge} tone=${it.met ? "good" : ""}>${it.met ? "yes" : "no"}<//>
        ${isDoubtful(it) && html`<${Badge} tone="warn">doubtful<//>`}
        ${it.correction && html`<small>correction</small>`}
        ${it.elsewhere && html`<small>of another place</small>`}
        <button class="quiet danger" aria-label="Remove this example" onClick=${() => act("examples/remove", { watch: watch.name, id: it.id })}><${Icon} name="close" /></button>
      </div>
    </li>`;
  if (!examples?.length) return null;
  return html`<${Card} title="Examples" class="examples">
    <ul class="pad frames">${examples.toSorted((a, b) => isDoubtful(b) - isDoubtful(a)).slice(0, most).map(example)}</ul>
    ${examples.length > most && html`<button class="more" onClick=${() => setMost(Infinity)}>Show all ${examples.length}</button>`}
  <//>`;
}
