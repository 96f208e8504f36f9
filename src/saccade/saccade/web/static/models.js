// What each model has cost, and how long it takes.

import { compact, lasting } from "./format.js";
import { Empty, Fault, html } from "./ui.js";

const LATENCY = "Of the last hundred calls that were answered";

export function ModelTable({ models }) {
  if (!models.length) return html`<${Empty}>No model has been asked.<//>`;
  const heads = [["Model"], ["Calls"], ["Tokens"], ["Median", LATENCY], ["Slowest", LATENCY]];
  return html`<div class="pad">
    <table class="models">
      <thead><tr>${heads.map(([name, title]) => html`<th scope="col" title=${title}>${name}</th>`)}</tr></thead>
      <tbody>
        ${models.map((it) =>
          html`<tr>
            <th scope="row"><span class="role">${it.role}</span><small>${it.backend}</small></th>
            <td>${compact(it.calls)}${it.failed > 0 && html`<small>${it.failed} failed</small>`}</td>
            ${[compact(it.tokens), lasting(it.median_s), lasting(it.worst_s)].map((text) => html`<td>${text}</td>`)}
          </tr>`)}
      </tbody>
    </table>
    ${models.map((it) => html`<${Fault} error=${it.error && `${it.role}: ${it.error}`} />`)}
  </div>`;
}
