// Numbers and times, as people read them.

const twoDigits = (number) => String(Math.floor(number)).padStart(2, "0");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const PLAIN = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

export const compact = (number) => COMPACT.format(number);
export const counted = (number, thing) =>
  `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export function reading(value, isShare, decimals = value < 0.1 ? 1 : 0) {
  if (value == null) return "unknown";
  if (!isShare) return Math.abs(value) >= 1000 ? Math.round(value).toLocaleString("en") : PLAIN.format(value);
  return `${Number((100 * value).toFixed(decimals))}%`;
}

export function lasting(seconds) {
  if (seconds == null) return "–";
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 1) return `${Math.round(1000 * seconds)} ms`;
  if (seconds < 120) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

// The time into a run, as a player shows it.
export function elapsed(seconds) {
  const tail = twoDigits(seconds % 60);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}:${tail}.${Math.floor(10 * seconds + 1e-6) % 10}`;
  return `${Math.floor(seconds / 3600)}:${twoDigits((seconds / 60) % 60)}:${tail}`;
}

const dateOf = (unixSeconds) => new Date(1000 * unixSeconds);

export function timeOfDay(unixSeconds, parts = 3) {
  const date = dateOf(unixSeconds);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].slice(0, parts).map(twoDigits).join(":");
}

export function onTheClock(unixSeconds) {
  if (dayOf(unixSeconds) === dayOf(Date.now() / 1000)) return timeOfDay(unixSeconds);
  return `${shortDate(unixSeconds)} ${timeOfDay(unixSeconds, 2)}`;
}

export function shortDate(unixSeconds) {
  const date = dateOf(unixSeconds);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString([], { year, month: "short", day: "numeric" });
}

export const dated = (unixSeconds) =>
  `${dateOf(unixSeconds).toLocaleDateString([], { dateStyle: "medium" })}, ${timeOfDay(unixSeconds)}`;

// A day is named as in "2027-01-04", and is that of the browser's zone.
export function dayOf(unixSeconds) {
  const date = dateOf(unixSeconds);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

// By the calendar, as a day may have 23 hours or 25.
export function startOf(day, { days = 0, hours = 0 } = {}) {
  const [year, month, date] = day.split("-").map(Number);
  return new Date(year, month - 1, date + days, hours) / 1000;
}

export const longDate = (day) =>
  dateOf(startOf(day)).toLocaleDateString([], { weekday: "long", month: "long", day: "numeric", year: "numeric" });

export function dayName(day) {
  const today = dayOf(Date.now() / 1000);
  return { [today]: "Today", [dayOf(startOf(today, { days: -1 }))]: "Yesterday" }[day] ?? longDate(day);
}
