// How each node and sensor is doing, what the models cost, and the page's own token.

import { post, useAnswer } from "./api.js";
import { Dialog } from "./dialog.js";
import { compact, lasting } from "./format.js";
import { useLive } from "./live.js";
import { ModelTable } from "./models.js";
import { NotLive } from "./now.js";
import { toast } from "./toasts.js";
import { keepToken } from "./token.js";
import { Badge, Card, Facts, Fault, html, useState } from "./ui.js";

function Meter({ name, used, limit, words }) {
  const share = limit ? Math.min(1, used / limit) : 0;
  return html`<div class="meter ${share >= 1 ? "bad" : share > 0.8 ? "warn" : ""}">
    <span>${name}</span><b>${words}</b>
    ${limit > 0 && html`<div class="level" aria-hidden="true"><i style=${{ width: `${100 * share}%` }}></i></div>`}
  </div>`;
}

const Parts = ({ parts }) =>
  parts.map(({ name, tone, state, values = {} }) => {
    const head = html`<i class="dot"></i><b>${name}</b><small>${state}</small>`;
    return Object.keys(values).length
      ? html`<details key=${name} class="part ${tone}"><summary>${head}</summary><${Facts} facts=${Object.entries(values)} /></details>`
      : html`<div key=${name} class="part ${tone}"><div>${head}</div></div>`;
  });

function Renewal({ onClose }) {
  const [fault, setFault] = useState("");
  async function renew() {
    try {
      keepToken((await post("token/renew")).token);
      toast("The token is renewed. `saccade page --address` prints the new address.");
      onClose();
    } catch (error) {
      setFault(error.message);
    }
  }
  return html`<${Dialog} title="Renew the token" onClose=${onClose}>
    <p>Every other browser is locked out, Stop included, until it gets the new address. This one stays in. The old token cannot be brought back.</p>
    <${Fault} error=${fault} />
    <footer><button onClick=${onClose}>Cancel</button><button class="primary" onClick=${renew}>Renew it</button></footer>
  <//>`;
}

function Access() {
  const about = useAnswer("about").answer;
  const [isRenewing, setRenewing] = useState(false);
  return html`<${Card} title="This page">
    <div class="pad stack">
      <${Facts} facts=${[["Home", about?.home], ["Version", about?.version]]} />
      <footer>
        <small>Whoever has the token sees every sensor, and can change the rules.</small>
        <button onClick=${() => setRenewing(true)}>Renew the token</button>
      </footer>
    </div>
    ${isRenewing && html`<${Renewal} onClose=${() => setRenewing(false)} />`}
  <//>`;
}

export function SystemScreen() {
  const live = useLive();
  const { today, cap, signals_per_s, signals_budget } = live?.tokens ?? {};
  return html`<div class="screen-head">
      <h1>System</h1>
      ${live && html`<small>/${live.namespace} · run ${live.run}</small><${Badge}>up ${lasting(Math.max(1, Math.floor(live.now)))}<//>`}
    </div>
    <div class="split">
      <div class="stack">
        ${live
          ? html`${live.sensors.length > 0 && html`<${Card} title="Sensors"><${Parts} parts=${live.sensors} /><//>`}
              <${Card} title="Nodes"><${Parts} parts=${live.nodes} /><//>`
          : html`<${NotLive} />`}
      </div>
      <div class="stack">
        ${live &&
        html`<${Card} title="Tokens and latency">
          <div class="pad stack">
            <${Meter} name="Tokens today" used=${today} limit=${cap} words=${cap ? `${compact(today)} of ${compact(cap)}` : "no cap"} />
            <${Meter} name="Signal stream" used=${signals_per_s} limit=${signals_budget} words="${Math.round(signals_per_s)} of ${compact(signals_budget)} tokens/s" />
          </div>
          <${ModelTable} models=${live.models} />
        <//>`}
        <${Access} key="access" />
      </div>
    </div>`;
}
