// Teaching a watch: yes or no on a picture, and how well its examples do so far.

import { act, post, reload, useAnswer } from "./api.js";
import { counted } from "./format.js";
import { Link } from "./router.js";
import { toast } from "./toasts.js";
import { Fault, html, useState } from "./ui.js";

export const PATIENCE_MS = 600_000; // the first examples that decide fetch the encoder
const ADVISED = 5; // of each side

export const watchAddress = ({ name }) => `/watches/one?${new URLSearchParams({ name })}`;

export function useExamples(watch) {
  const { answer, error } = useAnswer(watch && "examples", { watch: watch?.name });
  const isEnough = answer?.decides && Math.min(answer.yes, answer.no) >= 2;
  const accuracy = useAnswer(isEnough ? "examples/accuracy" : null, { watch: watch?.name }, { patience: PATIENCE_MS });
  return { ...answer, isEnough, accuracy: accuracy.answer, error: error ?? accuracy.error };
}

export function progressOf({ yes, no, decides, isEnough, accuracy }) {
  if (yes == null) return "";
  if (!yes && !no) return "It has no examples. With a yes and a no, they decide in place of the model.";
  const counts = `${yes} yes and ${no} no`;
  if (!decides) return `${counts}. They count only for pictures very like them, until you have taught a yes and a no.`;
  if (!isEnough) return `${counts} decide it now. Two of each give an accuracy, and ${ADVISED} of each are advised.`;
  if (!accuracy?.of) return `${counts} decide it. Working out their accuracy…`;
  return `${counts} decide it. Accuracy so far: ${Math.round((100 * accuracy.right) / accuracy.of)}% (${accuracy.right} of ${counted(accuracy.of, "example")}, each judged by the others).`;
}

// `picture` has a `moment`, or is `offered`.
export function YesNo({ watch, picture, onAnswered }) {
  const [isBusy, setBusy] = useState(false);
  async function teach(met) {
    setBusy(true);
    try {
      const { told, undo } = await post("examples/teach", { watch: watch.name, met, ...picture }, { patience: PATIENCE_MS });
      toast(told, { undo: () => act(undo.path, undo.body) });
    } catch (error) {
      toast(error.message, { tone: "bad" });
    }
    setBusy(false);
    onAnswered?.();
    reload();
  }
  return html`<div class="yes-no" aria-busy=${isBusy}>
    <button type="button" class="yes" disabled=${isBusy} onClick=${() => teach(true)}>Yes</button>
    <button type="button" class="no" disabled=${isBusy} onClick=${() => teach(false)}>No</button>
    ${isBusy && html`<small>Keeping it. The first time, a small model is downloaded.</small>`}
  </div>`;
}

// `watch` is its name in a run, which may add a sensor to the name that it has in its file.
export function Teach({ moment, watch: name, isOwnScreen }) {
  const [chosen, setChosen] = useState();
  const isShown = ({ fields, cameras }) => !(fields.sensor || fields.region || fields.polygon) || !moment.source || cameras.includes(moment.source);
  const watches = useAnswer("watches").answer?.shown.filter(isShown) ?? [];
  const words = name?.toLowerCase();
  const alike = name ? watches.filter(({ text }) => words === text.toLowerCase() || words.startsWith(`${text.toLowerCase()} (`)) : [];
  // The same words may be watched on several places, which their names end with.
  const placed = alike.filter((it) => words.endsWith(` ${it.name.slice(it.text.length + 2).toLowerCase()}`));
  const named = watches.find((it) => it.name === name) ?? [placed, alike].find((it) => it.length === 1)?.[0];
  const watch = named ?? watches.find((it) => it.name === chosen) ?? alike[0] ?? watches[0];
  const examples = useExamples(watch);
  if (!watch) return null;
  const nameOf = (it) => (watches.filter(({ text }) => text === it.text).length > 1 ? it.name : it.text);
  return html`<div class="teach" role="group" aria-label="Teach a watch">
    <div class="question">
      <small>Is this true in the picture?</small>
      ${named || watches.length === 1
        ? html`<b>${watch.text}</b>`
        : html`<select aria-label="The watch to teach" value=${watch.name} onInput=${({ target }) => setChosen(target.value)}>
            ${watches.map((it) => html`<option value=${it.name}>${nameOf(it)}</option>`)}
          </select>`}
    </div>
    <${YesNo} watch=${watch} picture=${{ moment }} />
    <small class="so-far" role="status">${progressOf(examples)}${!isOwnScreen && html`${" "}<${Link} to=${watchAddress(watch)}>Its examples<//>`}</small>
    <${Fault} error=${examples.error} />
  </div>`;
}
