// "This was wrong" and "Missed one", and taking either back.

import { act, momentUrl, useAnswer } from "./api.js";
import { Player, frameAt } from "./clip.js";
import { Dialog } from "./dialog.js";
import { correctionText } from "./entries.js";
import { dayOf, lasting, timeOfDay } from "./format.js";
import { goBack } from "./router.js";
import { Fault, html, useState } from "./ui.js";

const WHAT_IT_DOES = "It becomes an example for its watch, a test case, and a note for the models.";

// `body` is the request, less the comment.
function CorrectionForm({ path, body, words, onDone, children }) {
  const [fault, setFault] = useState("");
  async function submit(event) {
    event.preventDefault();
    if (await act(path, { ...body, comment: event.target.elements.comment.value }, setFault)) onDone?.();
  }
  return html`<form class="correction" onSubmit=${submit}>
    ${children}
    <label>What should it know? (optional)<input name="comment" maxlength="500" autocomplete="off" /></label>
    <${Fault} error=${fault} />
    <footer><small>${WHAT_IT_DOES}</small><button class=${onDone ? "primary" : ""} disabled=${!body}>${words}</button></footer>
  </form>`;
}

export function Correction({ entry }) {
  const { correction, kind } = entry;
  if (!correction) {
    const words = kind === "quiet" ? "It should have spoken" : "This was wrong";
    return entry.correctable && html`<${CorrectionForm} path="corrections/wrong" body=${{ id: entry.id }} words=${words} />`;
  }
  const undo = async () => (await act("corrections/undo", { id: correction.id })) && correction.id === entry.id && goBack("/");
  return html`<div class="correction made">
    <p>${correctionText(entry)}</p>
    <button onClick=${undo}>Undo</button>
  </div>`;
}

// It opens on the last minutes, or on those round the moment `at`.
export function MissedDialog({ at, onClose }) {
  const [when, setWhen] = useState(null);
  const [chosen, setChosen] = useState({ source: at?.source });
  const choose = (changes) => setChosen({ ...chosen, ...changes });
  // Its own `opened`, as the last minutes are others each time.
  const [opened] = useState(Date.now);
  const { answer, error } = useAnswer("past", { ...(when ? { unix_s: when } : { run: at?.run, t: at?.t }), opened }, { patience: 60_000, isFixed: true });
  const clip = answer && (answer.clips.find((it) => it.source === chosen.source) ?? answer.clips[0]);
  const t = chosen.t ?? answer?.t;
  const watch = chosen.watch ?? answer?.watches[0] ?? "";
  const clock = (t) => answer.unix_s + t - answer.t;
  const caption = (t) => (answer.is_now ? (t > answer.t - 0.5 ? "now" : `${lasting(Math.round(answer.t - t))} ago`) : timeOfDay(clock(t)));
  function onDate({ target: { value } }) {
    if (!value) return;
    setWhen(new Date(value) / 1000);
    choose({ t: null });
  }
  const shown = when ?? answer?.unix_s;
  const body = answer && { run: answer.run, t, source: clip?.source ?? "", frame_t: clip ? frameAt(clip, t).t : null, watch };
  const options = (names) => names.map((it) => html`<option value=${it}>${it}</option>`);

  return html`<${Dialog} title="Missed one" onClose=${onClose}>
    <p>Go back to the moment that deserved an alert.</p>
    <${Fault} error=${error} />
    ${clip &&
    html`<${Player} clip=${{ ...clip, start: answer.start, end: answer.end }} t=${t} setT=${(t) => setChosen((it) => ({ ...it, t }))}
      moment=${answer.t} caption=${caption} tallest="32vh" pictureOf=${(frame) => momentUrl({ run: answer.run, source: clip.source, t: frame.t })} />`}
    <${CorrectionForm} path="corrections/missed" body=${body} words="Save this moment" onDone=${onClose}>
      <div class="pairs">
        <label>Or go to another time<input type="datetime-local" step="1" key=${Boolean(shown)} onChange=${onDate}
          defaultValue=${shown ? `${dayOf(shown)}T${timeOfDay(shown)}` : ""} /></label>
        <label>Watch
          <select value=${watch} onChange=${(event) => choose({ watch: event.target.value })}>
            ${options(answer?.watches ?? [])}<option value="">No watch in particular</option>
          </select>
        </label>
        ${answer?.clips.length > 1 &&
        html`<label>Sensor
          <select value=${clip.source} onChange=${(event) => choose({ source: event.target.value })}>${options(answer.clips.map((it) => it.source))}</select>
        </label>`}
      </div>
    <//>
  <//>`;
}
