// Follows the agent: asks for its state, and asks again. A hidden tab asks nothing.

import { get, pictureKey, reload } from "./api.js";
import { Store } from "./ui.js";

const LIVE_PERIOD_MS = 250;
const IDLE_PERIOD_MS = 1000;
const PATIENCE_MS = 4000; // after this, what the page shows is no longer to be believed
const HANDOVER_MS = 1500; // within which `saccade page` and an agent pass the port between them
const KEPT_POINTS = 600;
const ENDED = 4000; // the code with which the server closes its WebSocket at a clean end

// `kind` is "connecting", "served", "paused", "locked", "ended" or "lost". `state` is the last
// answer, and `live` its run for as long as that is to be believed.
export const contact = new Store({ kind: "connecting", state: null, live: null });

export const useLive = () => contact.use((it) => it.live);
export const useIsLive = () => contact.use((it) => Boolean(it.live));
export const useHistoryVersion = () => contact.use((it) => it.state?.history);

let ending = null;
let endedEpoch = null;
let hasEnded = false;

function lose(kind) {
  contact.set({ kind: hasEnded && kind !== "locked" ? "ended" : kind, state: contact.value.state, live: null });
}

function listenForTheEnd(key, epoch) {
  if (ending) return;
  ending = new WebSocket(`${location.origin.replace("http", "ws")}/ending?key=${key}`);
  ending.onclose = ({ code }) => {
    // One that a proxy does not pass on is not tried four times a second.
    setTimeout(() => (ending = null), code === ENDED ? 0 : IDLE_PERIOD_MS);
    if (code !== ENDED) return;
    [hasEnded, endedEpoch] = [true, epoch];
    lose("ended");
  };
}

function joinPlots(live, before) {
  const courses = new Map(before?.plots.shown.map((it) => [it.key, it.points]));
  for (const plot of live.plots.shown) {
    const earlier = (courses.get(plot.key) ?? []).filter(([t]) => !plot.points.length || t < plot.points[0][0]);
    plot.points = [...earlier, ...plot.points].slice(-KEPT_POINTS);
  }
}

function take(state) {
  const before = contact.value;
  // An answer may have been on its way as the run ended.
  hasEnded = Boolean(state.live) && (state.live.phase === "ended" || state.live.epoch === endedEpoch);
  const live = hasEnded ? null : state.live;
  if (live) {
    joinPlots(live, before.live?.epoch === live.epoch ? before.live : null);
    listenForTheEnd(state.key, live.epoch);
  }
  const isNew = before.kind !== "served" || before.live?.epoch !== live?.epoch || pictureKey.value !== state.key;
  pictureKey.set(state.key);
  contact.set({ kind: hasEnded ? "ended" : "served", state, live });
  if (isNew && before.kind !== "connecting") reload();
}

export async function follow() {
  let answeredAt = -Infinity;
  while (true) {
    if (document.hidden && contact.value.state) {
      lose("paused");
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    const { live } = contact.value;
    const query = live && { epoch: live.epoch, since: live.revision };
    const answer = await get("state", query, { patience: PATIENCE_MS }).catch((error) => error);
    if (!(answer instanceof Error)) {
      answeredAt = performance.now();
      take(answer);
    } else if (answer.locked) lose("locked");
    else if (live || performance.now() > answeredAt + HANDOVER_MS) lose("lost");
    await new Promise((resume) => setTimeout(resume, contact.value.live ? LIVE_PERIOD_MS : IDLE_PERIOD_MS));
  }
}
