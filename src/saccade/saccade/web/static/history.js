// The first screen: what is live, and below it all that has happened. The address holds the filters.

import { pictureUrl, useAnswer, withQuery } from "./api.js";
import { MissedDialog } from "./corrections.js";
import { Days } from "./entries.js";
import { dayName, dayOf, startOf, timeOfDay } from "./format.js";
import { useHistoryVersion } from "./live.js";
import { LiveStrip } from "./now.js";
import { Overview } from "./overview.js";
import { Link, navigate, useRoute } from "./router.js";
import { SearchBox } from "./search.js";
import { Empty, Fault, Icon, html, useRef, useState } from "./ui.js";

const PAGE = 48;
const MOST = 10 * PAGE; // on one screen
const THUMBNAIL_PX = 480;
const SHOWS = { "": "All", incidents: "Incidents", quiet: "Stayed quiet", corrections: "Corrections", log: "Runs and warnings" };
const SEVERITIES = { "": "Any severity", warning: "Warning or worse", error: "Error or worse", critical: "Critical" };

export const entryPicture = (entry, width) => entry.pictured && pictureUrl("entry", { id: entry.id, width });

const Opener = ({ entry, ...rest }) => html`<${Link} to="/incidents/${encodeURIComponent(entry.id)}" ...${rest} />`;

function Filters({ query, subjects, choose, span }) {
  const chosen = query.watch ? `watch:${query.watch}` : query.rule ? `rule:${query.rule}` : "";
  const group = (label, kind, names) => {
    const all = [...new Set([...(names ?? []), query[kind]].filter(Boolean))];
    return all.length > 0 && html`<optgroup label=${label}>${all.map((it) => html`<option value="${kind}:${it}">${it}</option>`)}</optgroup>`;
  };
  const onSubject = ({ target: { value } }) => {
    const [, kind, name] = value.match(/^(\w+):(.*)/s) ?? [];
    choose({ watch: null, rule: null, ...(kind && { [kind]: name }) });
  };
  return html`<div class="filters">
    <div class="chips" role="group" aria-label="What to show">
      ${Object.entries(SHOWS).map(([show, name]) =>
        html`<button class="chip" aria-pressed=${String((query.show ?? "") === show)} onClick=${() => choose({ show })}>${name}</button>`)}
      ${span && html`<button class="chip span" aria-label="Show all days, not ${span}" onClick=${() => choose({ day: null, hour: null })}>${span}<${Icon} name="close" /></button>`}
    </div>
    <select aria-label="Watch or rule" value=${chosen} onChange=${onSubject}>
      <option value="">Any watch or rule</option>
      ${group("Watches", "watch", subjects?.watches)}${group("Rules", "rule", subjects?.rules)}
    </select>
    <select aria-label="Severity" value=${query.severity ?? ""} onChange=${(event) => choose({ severity: event.target.value })}>
      ${Object.entries(SEVERITIES).map(([value, name]) => html`<option value=${value}>${name}</option>`)}
    </select>
  </div>`;
}

// For a screen reader: the newest incident, if it came while the screen was open.
function Announcement({ entries }) {
  const openedAt = useRef(Date.now() / 1000).current;
  const newest = entries?.find((it) => it.kind === "incident" && it.unix_s > openedAt);
  return html`<div class="unseen" aria-live="polite">${newest && `Alert: ${newest.text}`}</div>`;
}

export function HistoryScreen() {
  const { query } = useRoute();
  const [isMissing, setMissing] = useState(false);
  const version = useHistoryVersion();
  const day = /^\d{4}-\d\d-\d\d$/.test(query.day) ? dayOf(startOf(query.day)) : null;
  const hour = day && /^([01]?\d|2[0-3])$/.test(query.hour) ? Number(query.hour) : null;
  const since = day && startOf(day, { hours: hour ?? 0 });
  const until = day && startOf(day, { hours: hour == null ? 24 : hour + 1 });
  const limit = Math.min(MOST, Number(query.limit) || PAGE);
  const filter = { watch: query.watch, rule: query.rule, severity: query.severity };
  const asked = useAnswer("history", { ...filter, show: query.show, since, until, after: query.before, limit }, { version });
  const answer = asked.answer ?? asked.earlier;

  const choose = (changes) => navigate(withQuery("/", { ...query, limit: null, before: null, ...changes }));
  function showMore() {
    if (limit < MOST) return navigate(withQuery("/", { ...query, limit: limit + PAGE }), { replace: true });
    choose({ before: answer.next });
    document.querySelector(".filters").scrollIntoView();
  }
  const span = day && `${dayName(day)}${hour == null ? "" : `, ${timeOfDay(since, 2)} to ${timeOfDay(until, 2)}`}`;
  const isFiltered = Object.values({ ...filter, day, show: query.show }).some(Boolean);
  const nothing = isFiltered ? "Nothing fits these filters." : "Nothing has happened yet. Each alert will be here, with its picture.";

  return html`<${LiveStrip} />
    <div class="screen-head">
      <h1>History</h1>
      <${SearchBox} />
      <button onClick=${() => setMissing(true)}><${Icon} name="flag" />Missed one</button>
    </div>
    <${Overview} day=${day} hour=${hour} newest=${answer?.entries.find((it) => it.kind === "incident")} filter=${filter} choose=${choose} />
    <${Filters} query=${query} subjects=${answer} choose=${choose} span=${span} />
    <${Fault} error=${asked.error} />
    ${answer &&
    html`<${Days} entries=${answer.entries} nameOf=${dayName} pictureOf=${(it) => entryPicture(it, THUMBNAIL_PX)} Opener=${Opener} allLines=${query.show === "log"} />
      ${!answer.entries.length && html`<div class="blank"><${Empty}>${nothing}<//></div>`}
      ${answer.next && html`<button class="more" onClick=${showMore}>Show older</button>`}`}
    <${Announcement} entries=${answer?.entries} />
    ${isMissing && html`<${MissedDialog} onClose=${() => setMissing(false)} />`}`;
}
