// The watches: what Glance says of each, and adding, snoozing and removing them.

import { edit } from "./api.js";
import { badge, byId, empty, h, show } from "./dom.js";
import { counted, onTheClock } from "./format.js";
import { closeSheet, openSheet } from "./sheet.js";

const TONES = { met: "alerting", refused: "warn", unknown: "warn", "not in force": "warn", "Glance is off": "warn" };
const SNOOZES = { "15 minutes": 900, "1 hour": 3600, "8 hours": 28_800, "1 day": 86_400, "1 week": 604_800 };

export function drawWatches(watches) {
  const nothing = empty("Say what is worth an alert, in plain words.");
  show(byId("watches"), watches.length ? h("ul.items", {}, watches.map(watchItem)) : nothing);
}

function watchItem(watch) {
  const isSnoozed = watch.state === "snoozed";
  const notes = [
    watch.refusal,
    watch.read_as,
    watch.note,
    isSnoozed && `until ${onTheClock(watch.snoozed_until_unix_s)}`,
    watch.score != null && `score ${watch.score.toFixed(2)}`,
    counted(watch.alerts, "alert"),
    watch.region ? `a region of ${watch.sensor || "the picture"}` : watch.sensor,
    watch.quiet && `quiet ${watch.quiet}`,
    !watch.kept && "for this run only",
  ];
  const action = (words, onclick) =>
    h("button.quiet", { onclick, "aria-label": `${words}: ${watch.name}` }, words);
  const wake = () => edit("snooze-watch", { name: watch.name, for_s: 0 });
  return h(
    "li",
    { "data-key": watch.name },
    h("div.head", {}, h("b", {}, watch.text), badge(watch.state, TONES[watch.state])),
    h(
      "div.foot",
      {},
      h("small", {}, notes.filter(Boolean).join(" · ")),
      watch.kept && (isSnoozed ? action("Wake", wake) : action("Snooze", () => askHowLong(watch))),
      watch.kept && action("Remove", () => askToRemove(watch)),
    ),
  );
}

function askHowLong({ name }) {
  const choices = Object.entries(SNOOZES).map(([words, for_s]) =>
    h("button", { onclick: () => (closeSheet(), edit("snooze-watch", { name, for_s })) }, words),
  );
  openSheet("Snooze", h("p.headline", {}, name), h("div.choices", {}, choices));
}

function askToRemove({ name }) {
  const onclick = () => (closeSheet(), edit("remove-watch", { name }));
  const remove = h("button.primary", { onclick }, "Remove it");
  openSheet("Remove a watch", h("p.headline", {}, name), h("footer", {}, remove));
}

export function askForWatch(source, region, done) {
  const text = h("input", { required: true, maxlength: 500, placeholder: "the door is open" });
  const fault = h("p.fault", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await edit("add-watch", { text: text.value, source, region }, fault)) closeSheet(), done();
  };
  const label = h("label", {}, "Glance is shown this region alone. Alert me when", text);
  const add = h("footer", {}, h("button.primary", {}, "Add the watch"));
  openSheet("Watch a region", h("form", { onsubmit }, label, fault, add));
  text.focus();
}

byId("new-watch").onsubmit = async (event) => {
  event.preventDefault();
  const form = event.target;
  const body = { text: form.elements.text.value };
  if (await edit("add-watch", body, form.querySelector(".fault"))) form.reset();
};
