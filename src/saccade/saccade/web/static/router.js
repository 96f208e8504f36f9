// Each screen has an address of its own, and Back returns to where its reader was.

import { Store, html } from "./ui.js";

const scrolled = new Map(); // by the depth in the tab's history
let goingBack = null;

const depth = () => history.state?.depth ?? 0;
const main = () => document.getElementById("main");

function here(scrollTop) {
  const parts = location.pathname.split("/").filter(Boolean).map(decoded);
  const query = Object.fromEntries(new URLSearchParams(location.search));
  return { path: location.pathname, parts, query, address: location.pathname + location.search, scrollTop };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

const route = new Store(here(0));

export const useRoute = () => route.use();

export async function navigate(to, { replace = false } = {}) {
  if (goingBack) await goingBack;
  const isSameScreen = new URL(to, location.href).pathname === location.pathname;
  scrolled.set(depth(), main().scrollTop);
  if (replace || history.state?.layer) history.replaceState({ depth: depth() }, "", to);
  else history.pushState({ depth: depth() + 1 }, "", to);
  route.set(here(isSameScreen ? null : 0));
}

// To the screen before, if this tab has shown one.
export const goBack = (otherwise) => (depth() ? history.back() : navigate(otherwise));

// A step in the tab's history for what lies over a screen. It gives the function that takes the
// step away again.
export function pushLayer(onBack) {
  const layer = Math.random();
  let isOpen = true;
  const onPop = () => history.state?.layer !== layer && onBack();
  Promise.resolve(goingBack).then(() => {
    if (!isOpen) return;
    scrolled.set(depth(), main().scrollTop);
    history.pushState({ depth: depth() + 1, layer }, "");
    addEventListener("popstate", onPop);
  });
  return () => {
    isOpen = false;
    removeEventListener("popstate", onPop);
    if (history.state?.layer !== layer) return;
    goingBack = new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
    goingBack.then(() => (goingBack = null));
    history.back();
  };
}

export function Link({ to, replace, children, ...attributes }) {
  const onClick = (event) => {
    if (event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to, { replace: replace || to === route.value.address });
  };
  return html`<a href=${to} onClick=${onClick} ...${attributes}>${children}</a>`;
}

addEventListener("popstate", () => {
  const now = here(scrolled.get(depth()) ?? 0);
  if (now.address !== route.value.address) route.set(now);
});
