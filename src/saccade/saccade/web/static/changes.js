// The log of changes. Each can be undone, long after its toast has gone.

import { act, useAnswer } from "./api.js";
import { onTheClock } from "./format.js";
import { RuleButton } from "./rule_button.js";
import { Badge, Card, Empty, Fault, html, useState } from "./ui.js";

const AT_FIRST = 6;
const AT_MOST = 500;

function Diff({ lines }) {
  const line = (text) =>
    text.startsWith("@@") ? html`<span class="gap">⋯</span>` : html`<span class=${{ "+": "added", "-": "removed" }[text[0]]}>${text}</span>`;
  return html`<details><summary>The lines</summary><pre class="diff">${lines.slice(1).map(line)}</pre></details>`;
}

function Entry({ change: { number, time, by, summary, undone, diff }, mayAct }) {
  return html`<li class=${undone ? "undone" : ""}>
    <div class="head">
      <p>${summary}<small>${onTheClock(Date.parse(time) / 1000)}${by !== "the page" && `, by ${by}`}</small></p>
      ${undone ? html`<${Badge}>undone<//>` : html`<${RuleButton} words="Undo" about=${summary} mayAct=${mayAct} onClick=${() => act("changes/undo", { number })} />`}
    </div>
    ${diff.length > 0 && html`<${Diff} lines=${diff} />`}
  </li>`;
}

export function Changes({ about }) {
  const [most, setMost] = useState(AT_FIRST);
  const { answer, earlier, error } = useAnswer("changes", { about, most });
  const { shown, more } = answer ?? earlier ?? {};
  return html`<${Card} title="Changes" class="changes">
    ${error && html`<div class="pad"><${Fault} error=${error} /></div>`}
    ${shown?.length === 0 && html`<${Empty}>What you change here is listed, and can be undone.<//>`}
    <ol class="items">${shown?.map((it) => html`<${Entry} key=${it.number} change=${it} mayAct=${about === "rules"} />`)}</ol>
    ${more && html`<button class="more" onClick=${() => setMost(Math.min(AT_MOST, 4 * most))}>Show more</button>`}
  <//>`;
}
