// "Wrong" and "missed one".

import { ask, edit, pictureAddress } from "./api.js";
import { player } from "./clip.js";
import { h, show } from "./dom.js";
import { lasting } from "./format.js";
import { closeSheet, openSheet } from "./sheet.js";

const WHAT_IT_DOES = "It becomes an example for its watch, a case for saccade eval, and a note in memory.";

// `body` gives the request, less the comment.
function feedbackForm(name, words, body, ...fields) {
  const comment = h("input", { maxlength: 500, autocomplete: "off" });
  const fault = h("p.fault", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await edit(name, { ...body(), comment: comment.value }, fault)) closeSheet();
  };
  return h(
    "form.feedback",
    { onsubmit },
    fields,
    h("label", {}, "What should it know? (optional)", comment),
    fault,
    h("footer", {}, h("small", {}, WHAT_IT_DOES), h("button.primary", {}, words)),
  );
}

export function wrongForm(row) {
  if (!row.judged || row.marked) return null;
  const words = row.lane === "alert" ? "This was wrong" : "Wrong: it should have spoken";
  return feedbackForm("wrong", words, () => ({ row: row.id }));
}

export function askWhatWasMissed({ sensors, watches }) {
  const options = (values) => values.map((value) => h("option", { value }, value));
  const seeing = sensors.filter((it) => it.digest);
  const sensor = h("select", { onchange: fetchPast }, options(seeing.map((it) => it.name)));
  const names = watches.map((it) => it.in_run).filter(Boolean);
  const watch = h("select", {}, options(names), h("option", { value: "" }, "No watch in particular"));
  const past = h("div");
  const caption = (seconds) => (seconds > -1 ? "now" : `${lasting(Math.round(-seconds))} ago`);

  async function fetchPast() {
    const { name, size } = seeing[sensor.selectedIndex];
    try {
      const { frames } = await ask("edits/hold-past", { name });
      const clip = { source: name, size, frames, key: frames.length - 1 };
      past.replaceChildren(player(clip, pictureAddress, { caption, plays: false }));
    } catch (error) {
      show(past, h("p.fault", {}, error.message));
    }
  }

  const body = () => ({ digest: past.firstChild?.frame?.digest ?? "", watch: watch.value });
  const chosen = [seeing.length > 1 && h("label", {}, "Sensor", sensor), h("label", {}, "Watch", watch)];
  const lead = seeing.length ? "Go back to the moment that deserved an alert." : "The latest signal lines are kept as the moment.";
  openSheet("Missed one", h("p", {}, lead), past, feedbackForm("missed", "Save this moment", body, chosen));
  if (seeing.length) fetchPast();
}
