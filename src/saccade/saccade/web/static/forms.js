// What the editors of rules and watches share: a field, and asking the server as one types.

import { post } from "./api.js";
import { Link } from "./router.js";
import { Icon, html, useEffect, useState } from "./ui.js";

const PAUSE_MS = 200; // in typing, after which it is checked

// `problems` are told under it. With `options`, pairs of a value and its name, it is a choice.
export function Field({ label, value, onChange, problems = [], options, class: more = "", code, ...attributes }) {
  const error = problems.some((it) => !it.isWarning);
  const shared = { "aria-label": label, "aria-invalid": error, value: value ?? "", onInput: ({ target }) => onChange(target.value), ...attributes };
  return html`<div class="field ${more}">
    <label>
      ${label}
      ${options
        ? html`<select ...${shared}>${options.map(([it, name]) => html`<option value=${it}>${name}</option>`)}</select>`
        : html`<input class=${code ? "code" : ""} autocapitalize="none" autocomplete="off" spellcheck=${!code} ...${shared} />`}
    </label>
    <${Problems} problems=${problems} />
  </div>`;
}

export const Problems = ({ problems }) =>
  problems.map((it) => html`<p class=${it.isWarning ? "doubt" : "fault"} role=${it.isWarning ? "status" : "alert"}>${it.message}</p>`);

// A whole number goes into the file as one, and anything else as typed, for the check to judge.
export const asWhole = (text) => (/^\s*-?\d{1,9}\s*$/.test(text) ? Number(text) : text);

// The last answer to `body`, and again every `periodMs`. `isFresh` is false while it is to an earlier one.
export function usePosted(path, body, periodMs) {
  const asked = body && JSON.stringify(body);
  const [got, setGot] = useState({});
  useEffect(() => {
    if (!asked) return;
    let isWanted = true;
    let timer = setTimeout(async function ask() {
      const result = document.hidden && periodMs ? null : await post(path, body).then((answer) => ({ answer }), (error) => ({ error }));
      if (!isWanted) return;
      if (result) setGot({ asked, ...result });
      if (periodMs || result.error?.silent) timer = setTimeout(ask, periodMs ?? 5 * PAUSE_MS);
    }, PAUSE_MS);
    return () => ((isWanted = false), clearTimeout(timer));
  }, [asked]);
  return { ...got, isFresh: got.asked === asked };
}

export const ScreenHead = ({ back, title, children }) =>
  html`<div class="screen-head editing">
    <${Link} class="button quiet" to=${back} aria-label="Back"><${Icon} name="back" /><//>
    <h1>${title}</h1>
    ${children}
  </div>`;

export const SEVERITIES = [["", "warning"], ["info", "info"], ["error", "error"], ["critical", "critical"]];
export const severityOf = (written) => (String(written ?? "").toLowerCase() === "warning" ? "" : String(written ?? "").toLowerCase());
