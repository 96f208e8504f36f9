// What holds on every screen: whether the agent acts, and what is wrong.

import { contact } from "./live.js";
import { Words, html, useLayoutEffect } from "./ui.js";

const RESUME = "Stopped: input is refused until you run `saccade resume`.";

// Its kind, the word for it, and what that means.
function safetyOf({ kind, state, live }) {
  if (kind === "connecting") return ["idle", "Connecting", ""];
  if (kind === "locked") return ["lost", "Locked", "this browser lacks the token"];
  if (kind === "paused") return ["lost", "Paused", "while this tab is hidden"];
  if (kind === "ended") return ["idle", "Ended", "the run is over"];
  if (kind === "lost" && state && !state.live && !state.elsewhere) return ["idle", "Closed", "no agent was running"];
  if (kind === "lost") return ["lost", "No contact", "it may still be armed"];
  if (live?.stopped) return ["stopped", "Stopped", "input is refused"];
  if (live?.armed) return ["armed", "Armed", "input commands are performed"];
  if (live?.phase === "starting") return ["idle", "Starting", "waiting for every node"];
  if (live) return ["disarmed", "Disarmed", "input commands are only logged"];
  if (state.elsewhere && state.stopped) return ["stopped", "Stopped", "input is refused"];
  if (state.elsewhere) return ["lost", "Running", "it may be armed"];
  return ["idle", state.ended ? "Ended" : "Not running", "nothing is live"];
}

export function Safety() {
  const [kind, word, meaning] = safetyOf(contact.use());
  useLayoutEffect(() => {
    document.body.dataset.safety = kind;
    document.title = `${word} · saccade`;
  }, [kind, word]);
  return html`<b>${word}</b><small>${meaning}</small>`;
}

function notesOf({ kind, state, live }) {
  const reconnects = "Run `saccade page` to go on browsing, or start an agent: this tab reconnects by itself.";
  if (kind === "ended") return [["", `The run has ended. ${reconnects}`]];
  if (kind === "lost" && state && !state.live) return [["", `The page is no longer served. ${reconnects}`]];
  if (kind === "lost") return [["warn", "The agent does not answer: it was killed, or it is out of reach. Trying again."]];
  if (kind !== "served") return [];
  // Without the seconds, which a screen reader would read out at each change.
  const ailing = (what, parts = []) =>
    parts.filter((it) => it.tone === "bad").map((it) => `${what} \`${it.name}\`: ${it.state.replace(/ for \d+ s/, "")}`);
  const ill = [...ailing("Node", live?.nodes), ...ailing("Sensor", live?.sensors)];
  return [
    (live ? live.stopped : state.stopped) && ["bad", RESUME],
    ill.length > 0 && ["warn", ill.join(" · ")],
    state.note && ["", state.note],
  ].filter(Boolean);
}

export const Notes = () =>
  notesOf(contact.use()).map(([tone, text]) => html`<p class=${tone}><${Words} text=${text} /></p>`);
