// Makes or changes a watch: its words, its place on the picture, and the parts of its plan.

import { act } from "./api.js";
import { CameraCard, Drawing, PlaceFields, cameraNamed, hintFor } from "./drawing.js";
import { Field, SEVERITIES, ScreenHead, asWhole, severityOf, usePosted } from "./forms.js";
import { Link, navigate } from "./router.js";
import { watchAddress } from "./teach.js";
import { Card, Facts, Fault, html, useState } from "./ui.js";

const STATED = ["ask", "count", "at_least", "at_most", "not"];

const written = (value) => JSON.stringify(value === "" || value === false ? null : (value ?? null));

export function WatchEditor({ watch, cameras }) {
  const [first] = useState(watch?.fields ?? { text: "" });
  const [fields, setFields] = useState(first);
  const [fault, setFault] = useState("");
  const set = (changed) => (setFault(""), setFields((it) => ({ ...it, ...changed })));
  const name = watch?.name ?? "";
  const { answer, error } = usePosted("watches/check", fields.text.trim() ? { name, fields } : null);
  const camera = cameraNamed(cameras, fields.sensor);
  const place = { region: fields.region ?? undefined, polygon: fields.polygon ?? undefined };
  const back = watch ? watchAddress(watch) : "/watches";
  const field = (key, label, more) => html`<${Field} label=${label} value=${fields[key]} onChange=${(it) => set({ [key]: key.startsWith("at_") ? asWhole(it) : it })} ...${more} />`;

  async function save(event) {
    event.preventDefault();
    const changed = Object.entries(fields).filter(([key, it]) => written(it) !== written(first[key]));
    if (watch && !changed.length) return navigate(back, { replace: true });
    const saved = await act("watches/save", { name, fields: Object.fromEntries(watch ? changed : Object.entries(fields)) }, setFault);
    if (saved) navigate(watchAddress(saved), { replace: true });
  }

  return html`<${ScreenHead} back=${back} title=${watch ? "Change a watch" : "New watch"} />
    <form class="split editor ${camera ? "" : "single"}" onSubmit=${save}>
      ${camera &&
      html`<div class="stack beside">
        <${CameraCard} camera=${camera} hint=${hintFor(place)} footer=${html`<div class="rule-form"><${PlaceFields} size=${camera.size} ...${place} takesPolygon onChange=${set} /></div>`}>
          ${(place.region || place.polygon) && html`<${Drawing} scrolls=${Boolean(watch)} size=${camera.size} ...${place} onChange=${(it) => set({ [place.polygon ? "polygon" : "region"]: it })} />`}
        <//>
      </div>`}
      <${Card} class="writing" title="The watch">
        <div class="rule-form">
          ${field("text", "Alert me when", { required: true, maxlength: 500, placeholder: "nobody is at the bench" })}
          ${(cameras.length > 1 || fields.sensor) &&
          field("sensor", "On", { value: camera && fields.sensor ? camera.name : fields.sensor, options: [["", "any sensor"], ...cameras.map((it) => [it.name, it.name]), ...(camera ? [] : [[fields.sensor, fields.sensor]])] })}
          <div class="three">
            ${field("lasting", "Lasting", { placeholder: "0s" })}
            ${field("quiet", "Quiet hours", { placeholder: "22:00-07:00" })}
            ${field("severity", "Severity", { options: SEVERITIES, value: severityOf(fields.severity) })}
          </div>
          <details open=${STATED.some((key) => key in first)}>
            <summary>State its plan yourself</summary>
            <div class="stated">
              ${field("ask", "Ask the model this, in place of its words", { placeholder: "a person is at the bench" })}
              <div class="three">
                ${field("count", "Or count", { placeholder: "person" })}
                ${field("at_least", "At least", { inputmode: "numeric" })}
                ${field("at_most", "At most", { inputmode: "numeric" })}
              </div>
              <label class="ticked"><input type="checkbox" checked=${Boolean(fields.not)} onChange=${({ target }) => set({ not: target.checked || null })} />Take the opposite</label>
            </div>
          </details>
          ${answer?.plan && html`<div class="evidence" aria-label="Its plan"><h3>Its plan</h3><${Facts} facts=${answer.plan.steps} /></div>`}
        </div>
        <div class="saving">
          ${answer?.doubt && html`<p class="doubt">${answer.doubt}</p>`}
          <${Fault} error=${fault || error || answer?.fault} />
          <footer><${Link} class="button" to=${back}>Cancel<//><button class="primary">Save</button></footer>
        </div>
      <//>
    </form>`;
}
