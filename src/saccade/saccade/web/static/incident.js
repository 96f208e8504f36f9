// One incident, or any moment of a run: its clip, the gauges round it, and why.

import { momentUrl, post, useAnswer } from "./api.js";
import { Player, frameAt, offsetText } from "./clip.js";
import { Correction, MissedDialog } from "./corrections.js";
import { EntryBadges, factsOf } from "./entries.js";
import { dated } from "./format.js";
import { entryPicture } from "./history.js";
import { useHistoryVersion } from "./live.js";
import { Gauges } from "./gauges.js";
import { Link, goBack, useRoute } from "./router.js";
import { searchPicture } from "./search.js";
import { Teach } from "./teach.js";
import { toast } from "./toasts.js";
import { Card, Facts, Fault, Icon, Words, html, useState } from "./ui.js";

const PATIENCE_MS = 120_000; // of what reads a bag
const whileGrowing = (periodMs) => ({ patience: PATIENCE_MS, isFixed: true, periodMs: (answer) => (answer?.growing ? periodMs : 0) });

const Head = ({ title, below, children }) =>
  html`<div class="screen-head titled">
    <button class="quiet back" aria-label="Back" onClick=${() => goBack("/")}><${Icon} name="back" /></button>
    <div><h1>${title}</h1><p class="when">${below}</p></div>
    ${children && html`<div class="actions">${children}</div>`}
  </div>`;

function Why({ moment }) {
  const { answer, error } = useAnswer("moment/why", moment, whileGrowing(3000));
  return html`<${Card} title="Why" class="why">
    <div class="pad">
      <${Fault} error=${error} />
      ${!answer && !error && html`<small>Reading the recording…</small>`}
      ${answer?.blocks.map(({ title, lines }, at) =>
        lines.length
          ? html`<details open=${at === 0}>
              <summary><${Words} text=${title} /></summary>
              <ul>${lines.map((text) => html`<li><${Words} text=${text} /></li>`)}</ul>
            </details>`
          : html`<p>${title}</p>`)}
    </div>
  <//>`;
}

// `kept` is the picture to show where the bag has none. `children` lead the column beside it.
function Recording({ moment, entry, kept, children }) {
  const { rule, watch } = entry ?? {};
  const { answer, error } = useAnswer("moment", { ...moment, rule }, whileGrowing(1000));
  const [chosen, setT] = useState(null);
  const [source, setSource] = useState(null);
  const clips = answer?.clips ?? [];
  const clip = clips.find((it) => it.source === source) ?? clips[0];
  const t = chosen ?? moment.t;
  const momentOf = (frame) => ({ run: moment.run, source: clip.source, t: frame.t });
  // At its moment an entry has its own picture. A model may have been shown an older frame than the
  // one that stood then, and a rule's snapshot is no frame at all.
  const isOwn = entry && kept && t === moment.t && clip === clips[0];
  const shown = isOwn && rule ? null : isOwn && entry.picture_t != null ? { t: entry.picture_t } : clip && frameAt(clip, t);
  const pictured = clip || kept;
  const gauges =
    answer?.plots.shown.length > 0 &&
    html`<${Gauges} plots=${answer.plots} from=${answer.start} to=${answer.end} at=${t} isPast
      ends=${[answer.start, answer.end].map((it) => offsetText(it - moment.t))} />`;
  return html`<div class="split review ${pictured || gauges ? "" : "single"}">
    <div class="stack">
      ${pictured &&
      html`<section class="card footage">
        ${clip
          ? html`<${Player} clip=${{ ...clip, start: answer.start, end: answer.end, region: clip.source === entry?.source && entry.region }} t=${t} setT=${setT} moment=${moment.t}
              pictureOf=${() => (shown ? momentUrl(momentOf(shown)) : kept)} />`
          : html`<img class="kept" src=${kept} alt="The picture that was kept" />`}
        ${clips.length > 1 &&
        html`<div class="chips pad" role="group" aria-label="Sensor">
          ${clips.map((it) => html`<button class="chip" aria-pressed=${String(it === clip)} onClick=${() => setSource(it.source)}>${it.source}</button>`)}
        </div>`}
        ${answer?.growing && html`<small class="pad">Still recording: the clip grows.</small>`}
        ${clip && shown && html`<div class="teaching"><${Teach} moment=${momentOf(shown)} watch=${watch || undefined} /></div>`}
      </section>`}
      ${answer?.lacks && html`<p class="notice">${answer.lacks}</p>`}
      <${Fault} error=${error} />
      ${gauges}
    </div>
    <div class="stack">${children}${answer?.recorded && html`<${Why} moment=${{ ...moment, watch, is_judged: entry?.correctable }} />`}</div>
  </div>`;
}

function ExportButton({ id }) {
  const [isBusy, setBusy] = useState(false);
  async function download() {
    setBusy(true);
    try {
      const file = await post("incident/export", { id }, { patience: PATIENCE_MS, read: "blob" });
      const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `incident-${id}.zip` });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE_MS);
    } catch (error) {
      toast(error.message, { tone: "bad" });
    }
    setBusy(false);
  }
  return html`<button onClick=${download} disabled=${isBusy} title="A plain rosbag, for RViz or Foxglove">
    <${Icon} name="download" />${isBusy ? "Exporting…" : "Export"}
  </button>`;
}

export function IncidentScreen() {
  const [, id] = useRoute().parts;
  const { answer: entry, error } = useAnswer("incident", { id }, { version: useHistoryVersion() });
  if (error) return html`<${Head} title="No such incident" /><${Card}><div class="pad"><${Fault} error=${error} /></div><//>`;
  if (!entry) return null;
  const facts = factsOf(entry, (kind) => html`<${Link} to="/?${kind}=${encodeURIComponent(entry[kind])}">${entry[kind]}<//>`);
  const moment = { run: entry.run, t: entry.t, source: entry.source };
  return html`<${Head} title=${entry.text} below=${html`<time>${dated(entry.unix_s)}</time><${EntryBadges} entry=${entry} />`}>
      ${entry.kind === "incident" && html`<${ExportButton} id=${entry.id} />`}
    <//>
    <${Recording} key=${id} moment=${moment} entry=${entry} kept=${entryPicture(entry)}>
      <${Card} title="What happened"><div class="pad"><${Facts} facts=${facts} /></div><${Correction} entry=${entry} /><//>
    <//>`;
}

export function MomentScreen() {
  const { parts, query, address } = useRoute();
  const [isMissing, setMissing] = useState(false);
  const moment = { run: parts[1], t: Number(parts[2]), source: query.source };
  const { answer, error } = useAnswer("moment/about", moment);
  if (error) return html`<${Head} title="No such moment" /><${Card}><div class="pad"><${Fault} error=${error} /></div><//>`;
  if (!answer) return null;
  return html`<${Head} title=${dated(answer.unix_s)} below=${[query.source, `run ${moment.run}, at ${moment.t.toFixed(1)} s`].filter(Boolean).join(" · ")}>
      <button onClick=${() => setMissing(true)}><${Icon} name="flag" />This deserved an alert</button>
    <//>
    <${Recording} key=${address} moment=${moment} kept=${query.picture && searchPicture(query.picture)}>
      ${query.picture && html`<${Link} class="button" to="/search?like=${query.picture}"><${Icon} name="search" />Moments like this one<//>`}
    <//>
    ${isMissing && html`<${MissedDialog} at=${moment} onClose=${() => setMissing(false)} />`}`;
}
