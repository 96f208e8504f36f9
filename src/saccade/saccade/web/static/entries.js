// The history's entries by day, for the page and the report: cards for what was decided, and lines
// for runs and warnings.

import { counted, dated, dayOf, reading, timeOfDay } from "./format.js";
import { Badge, Icon, html } from "./ui.js";

const LINES_SHOWN = 3;
const SEVERITY_TONES = { info: "", error: "bad", critical: "bad" };
const LINE_ICONS = { warning: "warning", run: "power" };

const subjectOf = (entry) => entry.rule || entry.watch;

const valuesOf = (entry) =>
  Object.entries(entry.values ?? {}).map(([name, value]) => `${name} ${reading(value)}`).join(" · ");

export const poseOf = ({ pose }) =>
  pose && `${pose.frame} x ${pose.x.toFixed(2)} m, y ${pose.y.toFixed(2)} m, yaw ${Math.round((180 * pose.yaw) / Math.PI)}°`;

// `named` gives what stands for its watch or its rule.
export const factsOf = (entry, named = (kind) => entry[kind]) => [
  ["Watch", entry.watch && named("watch")],
  ["Rule", entry.rule && named("rule")],
  [entry.rule ? "Trigger" : "Reason", entry.reason !== entry.text && entry.reason],
  ["Values", valuesOf(entry)],
  ["Pose", poseOf(entry)],
  ["Severity", entry.kind === "incident" && entry.severity],
  ["Run", `${entry.run}, at ${entry.t.toFixed(1)} s`],
  ["Id", entry.kind === "incident" && entry.id],
];

export function correctionText({ kind, correction: { unix_s, comment } }) {
  return `${kind === "missed" ? "Reported as missed" : "Marked wrong"}${unix_s ? ` on ${dated(unix_s)}` : ""}${comment ? `: “${comment}”` : ""}`;
}

export function EntryBadges({ entry }) {
  const { kind, severity, correction } = entry;
  return [
    kind === "quiet" && html`<${Badge}>stayed quiet<//>`,
    kind === "missed" && html`<${Badge} tone="learning">missed<//>`,
    kind === "incident" && severity in SEVERITY_TONES && html`<${Badge} tone=${SEVERITY_TONES[severity]}>${severity}<//>`,
    entry.unconfirmed && html`<${Badge} tone="warn">unconfirmed<//>`,
    kind !== "missed" && correction && html`<${Badge} tone="learning">marked wrong<//>`,
  ];
}

// A decision to stay quiet loses its picture with its bag.
const hide = (event) => (event.target.hidden = true);

// `Opener` is the link or the button that opens an entry. Without any picture, cards have no room for one.
function EntryCard({ entry, picture, Opener, hasRoom }) {
  const icon = entry.rule ? "rule" : "watch";
  return html`<${Opener} entry=${entry} class="entry ${entry.kind} ${entry.correction ? "corrected" : ""}">
    ${hasRoom && html`<span class="shot"><${Icon} name=${icon} />${picture && html`<img key=${picture} src=${picture} alt="" loading="lazy" onError=${hide} />`}</span>`}
    <span class="words">
      <span class="when"><time>${timeOfDay(entry.unix_s)}</time><${EntryBadges} entry=${entry} /></span>
      <b>${entry.text}</b>
      ${subjectOf(entry) && html`<small><${Icon} name=${icon} /><span>${[subjectOf(entry), entry.rule && valuesOf(entry)].filter(Boolean).join(" · ")}</span></small>`}
    </span>
  <//>`;
}

const EntryLine = ({ entry }) =>
  html`<li class="line ${entry.kind} ${entry.tone ?? ""}">
    <${Icon} name=${LINE_ICONS[entry.kind]} /><time>${timeOfDay(entry.unix_s)}</time><span>${entry.text}</span>
  </li>`;

// The entries come in the order in which they are to be shown.
export function Days({ entries, nameOf, pictureOf, Opener, allLines }) {
  const days = new Map();
  for (const entry of entries) {
    const day = dayOf(entry.unix_s);
    if (!days.has(day)) days.set(day, []);
    days.get(day).push(entry);
  }
  return [...days].map(([day, all]) => {
    const lines = all.filter((it) => it.kind in LINE_ICONS).map((it) => html`<${EntryLine} key=${it.id} entry=${it} />`);
    const cards = all.filter((it) => !(it.kind in LINE_ICONS));
    const shown = allLines || lines.length <= LINES_SHOWN + 1 ? lines.length : LINES_SHOWN;
    const hasRoom = cards.some(pictureOf);
    return html`<section class="day" key=${day}>
      <h2>${nameOf(day)}</h2>
      ${cards.length > 0 &&
      html`<div class="entries">
        ${cards.map((it) => html`<${EntryCard} key=${it.id} entry=${it} picture=${pictureOf(it)} Opener=${Opener} hasRoom=${hasRoom} />`)}
      </div>`}
      ${lines.length > 0 &&
      html`<div class="lines">
        <ol>${lines.slice(0, shown)}</ol>
        ${lines.length > shown &&
        html`<details><summary>${counted(lines.length - shown, "more line")}</summary><ol>${lines.slice(shown)}</ol></details>`}
      </div>`}
    </section>`;
  });
}
