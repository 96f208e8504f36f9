// Days and hours at a glance: how many incidents each had, and when an agent was running.

import { useAnswer } from "./api.js";
import { counted, dayName, dayOf, longDate, shortDate, startOf } from "./format.js";
import { useHistoryVersion } from "./live.js";
import { Icon, html } from "./ui.js";

const DAYS = 30;
const HOUR_S = 3600;
const REFRESH_MS = 60_000; // as the clock moves on

const hourName = (hour) => `${String(hour).padStart(2, "0")}:00`;

function Bars({ spans, answer, label, onChoose }) {
  const now = Date.now() / 1000;
  const counts = spans.map(({ from, to }) =>
    (answer?.quarters ?? []).reduce((sum, [at, count]) => sum + (from <= at && at < to ? count : 0), 0),
  );
  const most = Math.max(4, ...counts);
  return html`<div class="bars ${spans.some((it) => it.isChosen) ? "choosing" : ""}" role="group" aria-label=${label}>
    ${spans.map((span, at) => {
      const ran = answer?.runs.some(([start, end]) => start < span.to && (end ?? now) >= span.from);
      const told = `${span.name}: ${counts[at] || ran ? counted(counts[at], "incident") : "no agent was running"}`;
      return html`<button class=${ran ? "ran" : ""} title=${told} aria-label=${told} aria-pressed=${String(span.isChosen)}
        disabled=${span.from > now && !counts[at]} onClick=${() => onChoose(span.isChosen ? null : span.value)}>
        ${counts[at] > 0 && html`<i style=${{ height: `${Math.max(7, (100 * counts[at]) / most)}%` }}></i>`}
      </button>`;
    })}
  </div>`;
}

// With no day chosen it shows the present, unless even the `newest` entry is from before that.
export function Overview({ day, hour, newest, filter, choose }) {
  const today = dayOf(Date.now() / 1000);
  const shownDay = day ?? (newest && newest.unix_s < startOf(today, { days: 1 - DAYS }) ? dayOf(newest.unix_s) : today);
  const daysBack = Math.round((startOf(today) - startOf(shownDay)) / (24 * HOUR_S));
  const first = dayOf(startOf(today, { days: 1 - DAYS * (1 + Math.floor(daysBack / DAYS)) }));
  const range = { since: startOf(first), until: startOf(first, { days: DAYS }) };
  const asked = useAnswer("history/overview", { ...filter, ...range }, { version: useHistoryVersion(), periodMs: REFRESH_MS });
  const answer = asked.answer ?? asked.earlier;

  const days = Array.from({ length: DAYS }, (_, days) => {
    const [from, to] = [startOf(first, { days }), startOf(first, { days: days + 1 })];
    return { from, to, value: dayOf(from), name: longDate(dayOf(from)), isChosen: dayOf(from) === day };
  });
  const hours = Array.from({ length: 24 }, (_, hours) => {
    const [from, to] = [startOf(shownDay, { hours }), startOf(shownDay, { hours: hours + 1 })];
    return { from, to, value: hours, name: hourName(hours), isChosen: hours === hour };
  });
  const total = ({ from }, { to }) =>
    answer && counted(answer.quarters.reduce((sum, [at, count]) => sum + (from <= at && at < to ? count : 0), 0), "incident");
  const step = (days) => choose({ day: dayOf(startOf(shownDay, { days })), hour: null });

  return html`<section class="card overview" aria-label="Incidents by day and hour">
    <div>
      <header><h2>${DAYS} days</h2><small>${total(days[0], days.at(-1))}</small></header>
      <${Bars} spans=${days} answer=${answer} label="Days" onChoose=${(day) => choose({ day, hour: null })} />
      <div class="ticks">${[0, 10, 20, DAYS - 1].map((at) => html`<span>${shortDate(days[at].from)}</span>`)}</div>
    </div>
    <div>
      <header>
        <h2>${dayName(shownDay)}</h2><small>${total(hours[0], hours.at(-1))}</small>
        <button class="quiet" aria-label="The day before" onClick=${() => step(-1)}><${Icon} name="back" /></button>
        <button class="quiet" aria-label="The day after" disabled=${shownDay >= today} onClick=${() => step(1)}><${Icon} name="next" /></button>
      </header>
      <${Bars} spans=${hours} answer=${answer} label="Hours" onChoose=${(hour) => choose({ day: shownDay, hour })} />
      <div class="ticks">${[0, 6, 12, 18, 24].map((it) => html`<span>${hourName(it)}</span>`)}</div>
    </div>
  </section>`;
}
