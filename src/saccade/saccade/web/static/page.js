// The page: the bar, the navigation, and the screen that the address names.

import { HistoryScreen } from "./history.js";
import { IncidentScreen, MomentScreen } from "./incident.js";
import { contact, follow } from "./live.js";
import { LockedScreen } from "./locked.js";
import { LiveScreen } from "./now.js";
import { Link, useRoute } from "./router.js";
import { RulesScreen } from "./rules.js";
import { SearchScreen } from "./search.js";
import { Notes, Safety } from "./status.js";
import { SystemScreen } from "./system.js";
import { Card, Empty, Icon, html, render, useErrorBoundary, useLayoutEffect } from "./ui.js";
import { WatchesScreen } from "./watches.js";

// By the first part of the address. Those with a name are in the navigation.
const SCREENS = new Map([
  ["", { name: "History", icon: "history", Screen: HistoryScreen }],
  ["live", { name: "Live", icon: "live", Screen: LiveScreen }],
  ["search", { name: "Search", icon: "search", Screen: SearchScreen }],
  ["watches", { name: "Watches", icon: "watch", Screen: WatchesScreen }],
  ["rules", { name: "Rules", icon: "rule", Screen: RulesScreen }],
  ["system", { name: "System", icon: "system", Screen: SystemScreen }],
  ["incidents", { under: "", Screen: IncidentScreen }],
  ["moments", { under: "", Screen: MomentScreen }],
]);

const main = document.getElementById("main");

function Navigation() {
  const [first = ""] = useRoute().parts;
  const current = SCREENS.get(first)?.under ?? first;
  if (contact.use((it) => it.kind === "locked")) return null;
  return [...SCREENS].map(
    ([part, { name, icon }]) =>
      name &&
      html`<${Link} to="/${part}" aria-current=${part === current ? "page" : null}><${Icon} name=${icon} />${name}<//>`,
  );
}

const Missing = () =>
  html`<${Card} title="No such screen"><${Empty}><${Link} to="/">Go to the history<//><//><//>`;

// A screen's fault leaves the others working.
function Guarded({ children }) {
  const [error] = useErrorBoundary(reportError);
  if (!error) return children;
  return html`<${Card} title="This screen has failed"><${Empty}>Reload the page. Stop still works. (${String(error)})<//><//>`;
}

function CurrentScreen() {
  const route = useRoute();
  const isLocked = contact.use((it) => it.kind === "locked");
  const hasAnswered = contact.use((it) => Boolean(it.state));
  const [first = ""] = route.parts;
  useLayoutEffect(() => {
    if (route.scrollTop == null) return;
    main.scrollTop = route.scrollTop;
    // The link that was followed has gone, and the keyboard is to scroll what took its place.
    if (hasAnswered && document.activeElement === document.body) main.focus();
  }, [route]);
  if (isLocked) return html`<${LockedScreen} />`;
  if (!hasAnswered) return null;
  const Screen = SCREENS.get(first)?.Screen ?? Missing;
  return html`<${Guarded} key=${first}><div class="screen"><${Screen} /></div><//>`;
}

main.replaceChildren();
render(html`<${Safety} />`, document.getElementById("safety"));
render(html`<${Navigation} />`, document.getElementById("nav"));
render(html`<${Notes} />`, document.getElementById("notes"));
render(html`<${CurrentScreen} />`, main);
follow().catch((error) => {
  contact.set({ ...contact.value, kind: "lost", live: null });
  throw error;
});
