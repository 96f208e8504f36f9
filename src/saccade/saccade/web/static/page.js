// The live page: asks for the state, draws it, and asks again. A hidden tab asks nothing.

import { ask, pictureAddress, toast } from "./api.js";
import { byId, empty, h, show } from "./dom.js";
import { warnOfArming } from "./editor.js";
import { askWhatWasMissed, wrongForm } from "./feedback.js";
import { counted, elapsed, lasting, onTheClock } from "./format.js";
import { drawBudget, drawHealth } from "./health.js";
import { learnedPart } from "./learned.js";
import { modelTable } from "./models.js";
import { plot } from "./plots.js";
import { ruleList } from "./rules.js";
import { drawSensors } from "./sensors.js";
import { Timeline, openRow } from "./timeline.js";
import { drawWatches } from "./watches.js";

const PERIOD_MS = 250;
const RETRY_MS = 1000;
const PATIENCE_MS = 4000; // after this, what the page shows is no longer to be believed
const PLOT_S = 60;
const KEPT_POINTS = 600;

let state = null;
let courses = new Map(); // the points of each gauge so far

const timeline = new Timeline({
  time: (t) => (state.origin_unix_s ? onTheClock(state.origin_unix_s + t) : elapsed(t)),
  address: pictureAddress,
  open: ({ id }) =>
    ask(`rows/${id}`).then(
      (row) => openRow(row, pictureAddress, state.origin_unix_s, wrongForm(row)),
      (error) => toast(error.message, "bad"),
    ),
  hidden: ["signal"],
  newestFirst: true,
});

function drawSafety(kind, word, meaning) {
  document.body.dataset.safety = kind;
  document.title = `${word} · saccade`;
  show(byId("safety"), h("b", {}, word), h("small", {}, meaning));
}

function safetyOf({ phase, armed, stopped }) {
  if (stopped) return ["stopped", "Stopped", ["input is refused until ", h("code", {}, "saccade resume")]];
  if (armed) return ["armed", "Armed", "input commands are performed"];
  if (phase === "starting") return ["starting", "Starting", "waiting for every node"];
  return ["disarmed", "Disarmed", "input commands are only logged"];
}

function drawPlots({ shown, more }, now) {
  const joined = shown.map(({ key, points }) => {
    const earlier = (courses.get(key) ?? []).filter(([t]) => !points.length || t < points[0][0]);
    return [key, [...earlier, ...points].slice(-KEPT_POINTS)];
  });
  courses = new Map(joined);
  const span = Math.min(PLOT_S, Math.max(10, now));
  const ends = [`${Math.round(span)} s ago`, "now"];
  show(
    byId("plots"),
    shown.map((it) => plot({ ...it, points: courses.get(it.key) }, now - span, now, { ends })),
    more > 0 && empty(`And ${counted(more, "more gauge")}.`),
    !shown.length && empty("Draw a region on a picture to measure it."),
  );
}

function draw(isFirst) {
  const { rows, nodes, sensors } = state;
  drawSafety(...safetyOf(state));
  show(byId("about"), `/${state.namespace} · up ${lasting(Math.max(1, Math.floor(state.now)))}`);
  const ill = [...nodes, ...sensors].filter((it) => it.tone === "bad");
  const notes = [...ill.map((it) => `${it.name}: ${it.state.replace(/ for \d+ s/, "")}`), ...Object.values(state.faults)];
  show(byId("notes"), notes.map((text) => h("p.notice", {}, text)));
  drawSensors(sensors);
  drawPlots(state.plots, state.now);
  if (rows.length || isFirst) timeline.take(rows, state.oldest);
  const alert = !isFirst && rows.findLast((row) => row.lane === "alert");
  if (alert) show(byId("spoken"), `Alert: ${alert.title}`);
  drawWatches(state.watches);
  const learned = (rule) => learnedPart(rule, rule.learned && state.learned.find((it) => it.name === rule.name));
  show(byId("rules"), ruleList(state.rules, "No rules yet. Draw a region on a picture to make one.", learned));
  warnOfArming(state.armed && !state.stopped);
  drawBudget(state.tokens);
  show(byId("models"), modelTable(state.models));
  drawHealth(nodes, sensors);
}

function drawLoss(error) {
  const isOver = error.status === 403;
  drawSafety("lost", "No contact", "it may still be armed");
  const why = isOver ? "This address is no longer valid: open the last one that the agent printed." : "The agent does not answer: its run has ended, or it is out of reach. Trying again.";
  show(byId("notes"), h("p.notice", {}, why));
}

async function follow() {
  let since = 0;
  while (true) {
    if (document.hidden) {
      drawSafety("lost", "Paused", "while this tab is hidden");
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
      since = 0;
    }
    const answer = await ask(`state?since=${since}`, null, { patience: PATIENCE_MS }).catch(drawLoss);
    if (answer) {
      state = answer;
      if (!since) courses.clear();
      draw(!since);
    }
    since = answer?.revision ?? 0;
    await new Promise((resume) => setTimeout(resume, answer ? PERIOD_MS : RETRY_MS));
  }
}

addEventListener("redraw", () => drawSensors(state.sensors));
byId("missed").onclick = () => state && askWhatWasMissed(state);
follow().catch((error) => {
  drawSafety("lost", "Page fault", "reload it; Stop still works");
  throw error;
});
