// Makes or changes a rule, as a form or as text. The server checks it as it is typed.

import { act, get, post, usePolled } from "./api.js";
import { CameraCard, Drawing, cameraNamed, hintFor, isPolygon, isRegion } from "./drawing.js";
import { reading } from "./format.js";
import { Field, Problems, SEVERITIES, ScreenHead, severityOf, usePosted } from "./forms.js";
import { GaugeForm, isSeen, measureOf, measuring, usualTrigger } from "./gauge_form.js";
import { useIsLive } from "./live.js";
import { Link, navigate } from "./router.js";
import { useIsActing } from "./rule_button.js";
import { Trial } from "./trial.js";
import { Badge, Card, Fault, Icon, html, useEffect, useRef, useState } from "./ui.js";

const PREVIEW_MS = 400;
const SOURCES_MS = 3000;
const ACTIONS = { 'v "Check the bench"': "Raise an alert", look: "Wake Glance", "k space": "Press a key" };
const RULE_KEYS = ["trigger", "action", "id", "severity", "hold", "cooldown", "repeat", "note"];

function newGauge({ cameras, gauges }, others, source) {
  const taken = [...gauges, ...others.map((it) => it.name)];
  const name = ["level", ...taken.map((_, at) => `level_${at + 2}`)].find((it) => !taken.includes(it));
  return { name, was: "", fields: measuring(cameras.length ? "color" : "topic", cameras, { source }) };
}

// The trigger follows its gauge's name, and its measure too for as long as nobody has typed in it.
function withGauge(form, at, gauge) {
  const before = form.gauges[at];
  let { trigger } = form.rule;
  if (trigger === usualTrigger(before) && !before.was) trigger = usualTrigger(gauge);
  else if (before.name && gauge.name) trigger = trigger.replace(/[\w-]+/g, (word) => (word === before.name ? gauge.name : word));
  return { gauges: form.gauges.with(at, gauge), rule: { ...form.rule, trigger } };
}

function Preview({ draft }) {
  const { answer, error } = usePosted("rules/preview", draft, PREVIEW_MS);
  const isLive = useIsLive();
  const when = isLive ? "now" : "at the last recorded moment";
  const [tone, words] = { true: ["alert", `true ${when}`], false: ["", `false ${when}`], null: ["warn", "unknown"] }[draft ? answer?.holds : undefined] ?? [];
  return html`<${Card} title="Its trigger" class="preview ${draft ? "" : "stale"}" actions=${words && html`<${Badge} tone=${tone}>${words}<//>`}>
    <div class="pad">
      ${!answer && !error && html`<small>${draft ? "Measuring…" : "Its gauges' values appear here once the rule is complete."}</small>`}
      <dl class="readings">
        ${answer?.values.map((it) => html`<div key=${it.key}><dt>${it.name}</dt><dd class="value ${it.value == null ? "faint" : ""}">${reading(it.value, it.share, 1)}</dd></div>`)}
      </dl>
      ${answer?.notes.map((it) => html`<p><small>${it}</small></p>`)}
      <${Fault} error=${error} />
    </div>
  <//>`;
}

function TextForm({ text, problems, onChange }) {
  const area = useRef();
  const lines = text.split("\n");
  function show({ line, column }) {
    const start = lines.slice(0, line - 1).join("\n").length + (line > 1);
    area.current.focus();
    area.current.setSelectionRange(start + Math.max(0, column - 1), start + (lines[line - 1]?.length ?? 0));
  }
  const toneOf = (line) => problems.find((it) => it.line === line) && (problems.some((it) => it.line === line && !it.isWarning) ? "bad" : "warn");
  return html`<div class="pad text-form">
    <div class="listing">
      <ol aria-hidden="true">${lines.map((_, at) => html`<li class=${toneOf(at + 1)}>${at + 1}</li>`)}</ol>
      <textarea ref=${area} aria-label="Its text" wrap="off" spellcheck=${false} autocapitalize="none" value=${text} onInput=${({ target }) => onChange(target.value)}></textarea>
    </div>
    ${problems.map((it) =>
      html`<p class=${it.isWarning ? "doubt" : "fault"} role="alert">
        ${it.line > 0 && html`<button type="button" class="quiet" onClick=${() => show(it)}>Line ${it.line}${it.column > 0 && `, column ${it.column}`}</button>`}${it.message}
      </p>`)}
  </div>`;
}

function RuleFields({ rule, isNew, gauges, problemsOf, onChange }) {
  const field = (key, label, more) =>
    html`<${Field} label=${label} value=${rule[key]} problems=${problemsOf(`rule.${key}`)} onChange=${(it) => onChange({ ...rule, [key]: it })} ...${more} />`;
  return html`<div class="rule-form">
    ${field("trigger", "Fires when", { code: true, placeholder: "level < 30% and speed > 0.1" })}
    ${gauges.length > 0 && html`<small>Other gauges that it may read: ${gauges.join(", ")}</small>`}
    ${field("action", "Then, in CLX", { code: true, list: "actions" })}
    <datalist id="actions">${Object.entries(ACTIONS).map(([value, name]) => html`<option value=${value}>${name}</option>`)}</datalist>
    <div class="three">
      ${field("hold", "Held for", { placeholder: "0s" })}
      ${field("cooldown", "Cooldown", { placeholder: "0s" })}
      ${field("repeat", "Repeat every", { placeholder: "never" })}
    </div>
    <div class="two">
      ${field("id", "Name", { required: isNew, placeholder: "low_level", maxlength: 100 })}
      ${field("severity", "Severity", { options: SEVERITIES, value: severityOf(rule.severity) })}
    </div>
    ${field("note", "Note", { placeholder: "why it is there" })}
  </div>`;
}

function Editor({ opened, sources, name }) {
  const [draft, setDraft] = useState(opened);
  const [focused, setFocused] = useState(0);
  const [fault, setFault] = useState("");
  const { form, whole } = draft;
  const checked = usePosted("rules/check", draft);
  const { errors = [], warnings = [], shared = {}, sends_input } = checked.answer ?? {};
  const isActing = useIsActing();
  const valid = checked.answer && !errors.length ? draft : null;

  const setForm = (change) => (setFault(""), setDraft((it) => (it.form ? { ...it, form: change(it.form) } : it)));
  const setFields = (at, fields) => setForm((it) => (it.gauges[at] ? withGauge(it, at, { ...it.gauges[at], fields: { ...it.gauges[at].fields, ...fields } }) : it));
  const gauges = (form ?? checked.answer?.form)?.gauges ?? [];
  const drawnAt = gauges[focused] && isSeen(gauges[focused]) ? focused : gauges.findIndex(isSeen);
  const drawn = gauges[drawnAt];
  const camera = drawn && cameraNamed(sources.cameras, drawn.fields.source);

  // Once, when its place is chosen: the colour must not follow a bar that runs empty.
  async function pickColour(at, gauge, region) {
    const source = cameraNamed(sources.cameras, gauge.fields.source)?.name;
    const answer = measureOf(gauge) === "color" && !gauge.was && source && (await post("rules/colour", { source, region }).catch(() => null));
    if (answer) setForm((it) => (it.gauges[at]?.fields.color === gauge.fields.color ? withGauge(it, at, { ...it.gauges[at], fields: { ...it.gauges[at].fields, color: answer.colour } }) : it));
  }
  useEffect(() => void (form && drawn && pickColour(drawnAt, drawn, drawn.fields.region)), []);

  async function switchTo(isForm) {
    const answer = await post("rules/check", draft).catch((error) => setFault(error.message));
    if (answer && isForm && !answer.form) setFault("The form takes one rule with its gauges, in valid TOML.");
    else if (answer) setFault(""), setDraft({ ...draft, text: answer.text, form: isForm ? answer.form : null });
  }

  async function save(event) {
    event.preventDefault();
    if (await act("rules/save", draft, setFault)) navigate("/rules");
  }

  const problems = [...errors, ...warnings.map((it) => ({ ...it, isWarning: true }))];
  const problemsOf = (field, but) =>
    problems.filter((it) => it.field === field || (but && it.field.startsWith(`${field}.`) && !but.includes(it.field.slice(field.length + 1))));
  const isPlaced = ({ field }) => RULE_KEYS.some((key) => field === `rule.${key}`) || gauges.some((it) => `${field}.`.startsWith(`gauge.${it.name.trim().toLowerCase()}.`));
  const placeOf = ({ fields: { region, polygon } }) => ({ region: isRegion(region) ? region : undefined, polygon: isPolygon(polygon) ? polygon : undefined });
  const marks = gauges
    .filter((it) => isSeen(it) && cameraNamed(sources.cameras, it.fields.source) === camera && !(form && it === drawn))
    .map((it) => ({ kind: "gauge", label: it.name, box: placeOf(it).region, polygon: placeOf(it).polygon }))
    .filter((it) => it.box || it.polygon?.length);
  const place = form && drawn ? placeOf(drawn) : {};
  const tabs = html`<div class="chips" role="group" aria-label="Edit it as">
    ${["Form", "Text"].map((it, at) => html`<button type="button" class="chip" aria-pressed=${!form === Boolean(at)} onClick=${() => switchTo(!at)}>${it}</button>`)}
  </div>`;

  return html`<form class="split editor ${whole ? "single" : ""}" onSubmit=${save}>
    ${!whole &&
    html`<div class="stack beside">
      ${camera &&
      html`<${CameraCard} camera=${camera} marks=${marks} hint=${hintFor(place)}>
        ${(place.region || place.polygon) &&
        html`<${Drawing} scrolls=${Boolean(drawn.was)} size=${camera.size} ...${place} onChange=${(it) => setFields(drawnAt, { [place.polygon ? "polygon" : "region"]: it })} onEnd=${(it) => pickColour(drawnAt, drawn, it)} />`}
      <//>`}
      <${Preview} key="preview" draft=${valid} />
      <${Trial} key="trial" draft=${valid} camera=${camera} name=${name} />
    </div>`}
    <div class="stack beside">
      <${Card} class="writing" title=${whole ? "The file" : "The rule"} actions=${!whole && tabs}>
        ${form
          ? html`${form.gauges.map((gauge, at) =>
                html`<${GaugeForm} gauge=${gauge} cameras=${sources.cameras} problemsOf=${problemsOf} alsoReadBy=${shared[gauge.name]} isDrawn=${at === drawnAt && gauges.filter(isSeen).length > 1}
                  onFocus=${() => setFocused(at)} onChange=${(it) => setForm((now) => withGauge(now, at, it))}
                  onRemove=${() => setForm((now) => ({ ...now, gauges: now.gauges.toSpliced(at, 1) }))} />`)}
              <div class="adding">
                <button type="button" class="quiet" onClick=${() => (setFocused(gauges.length), setForm((it) => ({ ...it, gauges: [...it.gauges, newGauge(sources, it.gauges)] })))}><${Icon} name="plus" />Add a gauge</button>
              </div>
              <${RuleFields} rule=${form.rule} isNew=${!name} gauges=${sources.gauges.filter((it) => !gauges.some((own) => own.name === it)).slice(0, 20)}
                problemsOf=${problemsOf} onChange=${(rule) => setForm((it) => ({ ...it, rule }))} />`
          : html`<${TextForm} text=${draft.text} problems=${problems} onChange=${(text) => (setFault(""), setDraft({ ...draft, text }))} />`}
        <datalist id="topics">${Object.entries(sources.topics).map(([topic, type]) => html`<option value=${topic}>${type}</option>`)}</datalist>
      <//>
      <div class="card saving">
        ${form && html`<${Problems} problems=${problems.filter((it) => !isPlaced(it))} />`}
        <${Fault} error=${fault || checked.error} />
        <footer>
          <small class=${isActing && sends_input ? "doubt" : ""}>${isActing && sends_input ? "The agent is armed: this rule acts as soon as it is saved." : "A running agent follows at once. You can undo it."}</small>
          <${Link} class="button" to="/rules">Cancel<//>
          <button class="primary" disabled=${checked.isFresh && errors.length > 0}>Save</button>
        </footer>
      </div>
    </div>
  </form>`;
}

// Of the rule `name`, of the whole `file`, or else of a new rule on the camera `source`.
export function RuleEditor({ name, file, source }) {
  const sources = usePolled("rules/sources", null, SOURCES_MS);
  const [opened, setOpened] = useState({});
  useEffect(() => {
    // Never an answer that is remembered: the draft starts from the file as it is now.
    if (name || file) get("rules/open", { name, file }).then((draft) => setOpened({ draft }), (error) => setOpened({ error }));
    else get("rules/sources").then((it) => setOpened({ draft: newDraft(it, source) }), (error) => setOpened({ error }));
  }, []);
  const known = useRef();
  known.current = sources.answer ?? known.current;
  return html`<${ScreenHead} back="/rules" title=${name ? `Rule ${name}` : file ? file.split("/").at(-1) : "New rule"} />
    <${Fault} error=${opened.error} />
    ${opened.draft && known.current && html`<${Editor} opened=${opened.draft} sources=${known.current} name=${name} />`}`;
}

function newDraft(sources, source) {
  const gauge = newGauge(sources, [], cameraNamed(sources.cameras, source)?.name);
  const rule = { id: "", trigger: usualTrigger(gauge), action: Object.keys(ACTIONS)[0] };
  return { text: "", base: "", file: "", whole: false, form: { gauges: [gauge], rule } };
}
