// The fields of one gauge, by what it measures.

import { PlaceFields, cameraNamed, middleOf } from "./drawing.js";
import { Field, Problems, asWhole } from "./forms.js";
import { Icon, html } from "./ui.js";

// By the key that says what it measures. Each has its name, a usual comparison and its fields,
// which are a key, a label, a first value and an example.
const MEASURES = {
  color: { name: "Colour share", seen: true, usually: "< 30%", fields: [["color", "Colour", "#d02020"], ["tolerance", "Tolerance, of 255", "", "40"]] },
  dark: { name: "Dark share", seen: true, usually: "> 50%", fields: [["dark", "Darker than, of 255", 80]] },
  change: { name: "Change", seen: true, usually: "> 5%", fields: [["change", "Within", "1s"]] },
  read: { name: "Number, by OCR", seen: true, usually: "> 100", fields: [["read", "", "number"]] },
  count: { name: "Object count", seen: true, usually: ">= 1", fields: [["count", "Of", "person"]] },
  taught: { name: "Taught watch", seen: true, usually: "== 1", fields: [["taught", "Its words", "", "the fume hood is open"]] },
  topic: {
    name: "Topic field",
    usually: "< 0.2",
    fields: [["topic", "Topic", "", "/battery"], ["field", "Field", "", "percentage"], ["equals", "Equals, for text", "", ""], ["max_age", "A reading lasts", "", "automatic"]],
  },
  expr: { name: "Expression", usually: "> 0.05", fields: [["expr", "Expression", "", "abs(cmd - speed)"]] },
  watch: { name: "Watch is met", usually: "== 1", fields: [["watch", "Its words", "", "a person is in view"]] },
  max_age: { name: "Another node's", usually: "> 0.5", fields: [["max_age", "A reading lasts", "2s"]] },
};
const WHOLE_NUMBERS = ["tolerance", "dark"];

export const measureOf = ({ fields }) => Object.keys(MEASURES).find((key) => key in fields) ?? "topic";
export const isSeen = (gauge) => Boolean(MEASURES[measureOf(gauge)].seen);
export const usualTrigger = (gauge) => `${gauge.name} ${MEASURES[measureOf(gauge)].usually}`;

// It keeps the place of the gauge that it was, if it can.
export function measuring(measure, cameras, { source, region } = {}) {
  const fields = Object.fromEntries(MEASURES[measure].fields.map(([key, , first]) => [key, first]));
  const camera = cameraNamed(cameras, source);
  return MEASURES[measure].seen && camera ? { source: source ?? camera.name, region: region ?? middleOf(camera.size), ...fields } : fields;
}

function asColour(written) {
  if (Array.isArray(written)) return `#${written.map((it) => Number(it).toString(16).padStart(2, "0")).join("")}`;
  const digits = String(written).replace("#", "");
  return `#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`;
}

export function GaugeForm({ gauge, cameras, problemsOf, alsoReadBy = [], isDrawn, onChange, onRemove, onFocus }) {
  const { name, fields } = gauge;
  const measure = measureOf(gauge);
  const set = (changed) => onChange({ ...gauge, fields: { ...fields, ...changed } });
  const own = MEASURES[measure].fields.filter(([, label]) => label);
  const camera = isSeen(gauge) && cameraNamed(cameras, fields.source);
  const table = `gauge.${name.trim().toLowerCase()}`;
  const field = ([key, label, , example]) =>
    html`<${Field} key=${key} label=${label} problems=${problemsOf(`${table}.${key}`)} placeholder=${example} code=${key !== "color"}
      class=${own.length === 1 ? "across" : ""} list=${key === "topic" ? "topics" : undefined} type=${key === "color" ? "color" : "text"}
      value=${key === "color" ? asColour(fields.color) : fields[key]} onChange=${(it) => set({ [key]: WHOLE_NUMBERS.includes(key) ? asWhole(it) : it })} />`;
  return html`<fieldset class="gauge-form ${isDrawn ? "drawn" : ""}" aria-label="The gauge ${name}" onFocusIn=${onFocus} onClick=${onFocus}>
    <div class="naming">
      <${Field} label="Gauge" code value=${name} maxlength="64" onChange=${(it) => onChange({ ...gauge, name: it })} />
      <${Field} label="Measures" value=${measure} options=${Object.entries(MEASURES).map(([key, it]) => [key, it.name])}
        onChange=${(it) => onChange({ ...gauge, fields: measuring(it, cameras, fields) })} />
      <button type="button" class="quiet" aria-label="Remove the gauge ${name}" onClick=${(event) => (event.stopPropagation(), onRemove())}><${Icon} name="close" /></button>
    </div>
    ${own.length > 0 && html`<div class="two">${own.map(field)}</div>`}
    ${isSeen(gauge) && cameras.length > 1 &&
    html`<${Field} label="Camera" value=${camera?.name} options=${cameras.map((it) => [it.name, it.name])} onChange=${(source) => set({ source })} />`}
    ${camera && html`<${PlaceFields} size=${camera.size} region=${fields.region} polygon=${fields.polygon} takesPolygon=${measure === "count"} onChange=${set} />`}
    <${Problems} problems=${problemsOf(table, own.map(([key]) => key))} />
    ${alsoReadBy.length > 0 && html`<small>A change of this gauge also changes ${alsoReadBy.join(", ")}.</small>`}
  </fieldset>`;
}
