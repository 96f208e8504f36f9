// The rules, with their states and counts, and all that can be done to each.

import { act, usePolled } from "./api.js";
import { Changes } from "./changes.js";
import { CameraCard } from "./drawing.js";
import { counted } from "./format.js";
import { useIsLive } from "./live.js";
import { Link, useRoute } from "./router.js";
import { RuleButton } from "./rule_button.js";
import { RuleEditor } from "./rule_editor.js";
import { Badge, Card, Empty, Facts, Fault, Icon, html } from "./ui.js";

const STATES = { live: ["on", "good"], off: ["paused", "warn"], shadow: ["waits for you", "learning"], suspended: ["suspended", "warn"] };

function Evidence({ rule: { evidence, state, sends_input } }) {
  const outcomes = evidence.judged > 0 && `${evidence.helped} of ${evidence.judged} firings ended as expected`;
  const facts = [["Why", evidence.reason], ["Backtest", evidence.backtest || "none is on record"], ["In shadow", evidence.shadow], ["Outcomes", outcomes]];
  const all = html`<div class="evidence">
    <${Facts} facts=${facts} />
    <pre>${evidence.text}</pre>
    ${sends_input && state === "shadow" && html`<p class="doubt">It sends input.</p>`}
  </div>`;
  return state === "shadow" ? all : html`<details><summary>Its evidence</summary>${all}</details>`;
}

function RuleItem({ rule }) {
  const { name, fingerprint, learned, state, fired, performed } = rule;
  const counts = fired ? `fired ${counted(fired, "time")}, ${performed ? performed.toLocaleString("en") : "none"} performed` : "has not fired in this run";
  const notes = [useIsLive() && counts, (rule.tripwire || !learned) && rule.note].filter(Boolean);
  const button = (words, path, { kind, ...more } = {}) =>
    html`<${RuleButton} words=${words} about=${name} kind=${kind} mayAct=${rule.sends_input} onClick=${() => act(`rules/${path}`, { name, fingerprint, ...more })} />`;
  const pause = state === "off" ? button("Resume", "pause", { paused: false }) : button("Pause", "pause", { paused: true });
  const isWaiting = state === "shadow" || state === "suspended";
  return html`<li data-key=${name}>
    <div class="head">
      <b>${/^\d+$/.test(name) ? `rule ${name}` : name}</b>
      ${learned && html`<${Badge}>learned<//>`}
      <${Badge} tone=${STATES[state][1]}>${STATES[state][0]}<//>
    </div>
    <p class="logic"><code>${rule.when}</code><span aria-label="then"> → </span><code>${rule.action}</code></p>
    ${rule.doubt && html`<p class="doubt">${rule.doubt}</p>`}
    ${rule.evidence && !rule.tripwire && html`<${Evidence} rule=${rule} />`}
    <div class="foot">
      <small>${notes.join(" · ")}</small>
      <div class="doing">
        ${!learned && html`<${Link} class="button quiet" aria-label="Edit: ${name}" to="/rules/edit?${new URLSearchParams({ name })}">Edit<//>`}
        ${!isWaiting && !rule.tripwire && pause}
        ${learned ? button(isWaiting ? "Reject" : "Retire", "retire", { kind: "quiet danger" }) : button("Delete", "delete", { kind: "quiet danger" })}
        ${isWaiting && button("Approve", "approve", { kind: "primary" })}
      </div>
    </div>
  </li>`;
}

function RuleList() {
  const { answer, error } = usePolled("rules");
  const rules = answer?.shown.toSorted((a, b) => (b.state === "shadow") - (a.state === "shadow")) ?? [];
  const [own, tripwires] = [false, true].map((is) => rules.filter((it) => it.tripwire === is));
  const list = (some) => html`<ul class="items">${some.map((it) => html`<${RuleItem} key=${it.name} rule=${it} />`)}</ul>`;
  const files = answer?.files.map(({ path, name }) => html`<${Link} to="/rules/file?${new URLSearchParams({ file: path })}" title=${path}>Edit ${name}<//>`);
  return html`<div class="screen-head"><h1>Rules</h1><${Link} class="button primary" to="/rules/new"><${Icon} name="plus" />New rule<//></div>
    <div class="split review">
      <${Card} id="rules" title=${answer && !answer.fault ? counted(own.length + answer.more, "rule") : "Rules"} actions=${files}>
        ${(error || answer?.fault) &&
        html`<div class="pad"><${Fault} error=${error ?? answer.fault} />${!error && html`<small>A running agent keeps its last good rules until this is mended.</small>`}</div>`}
        ${answer && !answer.fault && !own.length && html`<${Empty}>A rule measures something, and acts within a frame when that crosses a threshold. It needs no model.<//>`}
        ${list(own)}
        ${tripwires.length > 0 && html`<details class="folded"><summary>${counted(tripwires.length, "learned tripwire")}, to wake Glance on a change</summary>${list(tripwires)}</details>`}
        ${answer?.more > 0 && html`<${Empty}>And ${counted(answer.more, "more rule")}, in the file.<//>`}
      <//>
      <div class="stack">
        ${answer?.cameras.filter((it) => it.marks?.length).map((it) => html`<${CameraCard} key=${it.name} camera=${it} marks=${it.marks} />`)}
        <${Changes} key="changes" about="rules" />
      </div>
    </div>`;
}

export function RulesScreen() {
  const { parts, query, address } = useRoute();
  return parts[1] ? html`<${RuleEditor} key=${address} name=${query.name} file=${query.file} source=${query.source} />` : html`<${RuleList} />`;
}
