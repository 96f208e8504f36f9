// Commands, glances and signal lines, for the page and the report.

import { Card, Empty, html, useState } from "./ui.js";

const LANES = { reflex: "Reflexes", glance: "Glances", signal: "Signals", system: "System" };
const PAGE_ROWS = 40;

// `time` words a row's t.
export function Activity({ title, rows, time }) {
  const [hidden, setHidden] = useState({ signal: true });
  const [limit, setLimit] = useState(PAGE_ROWS);
  const shown = rows.filter((row) => !hidden[row.lane]);
  return html`<${Card} title=${title} class="activity">
    <div class="chips" role="group" aria-label="Kinds of rows">
      ${Object.entries(LANES).map(([lane, name]) =>
        html`<button class="chip ${lane}" aria-pressed=${String(!hidden[lane])} onClick=${() => setHidden({ ...hidden, [lane]: !hidden[lane] })}>${name}</button>`)}
    </div>
    <ol>
      ${shown.slice(0, limit).map((row) =>
        html`<li key=${row.id} class="row ${row.lane} ${row.tone}">
          <time>${time(row.last_t)}</time><i class="dot"></i>
          <div>
            <p>
              <span class="label">${row.label}</span>${row.lane === "reflex" ? html`<code>${row.title}</code>` : row.title}
              ${row.count > 1 && html`<span class="times">×${row.count.toLocaleString("en")}</span>`}
            </p>
            <small>${row.detail}</small>
          </div>
        </li>`)}
    </ol>
    ${shown.length > limit && html`<button class="more" onClick=${() => setLimit(limit + 5 * PAGE_ROWS)}>Show more</button>`}
    ${!shown.length && html`<${Empty}>${rows.length ? "Nothing of the chosen kinds." : "Nothing has happened."}<//>`}
  <//>`;
}
