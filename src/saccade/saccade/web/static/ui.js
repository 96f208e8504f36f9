// Preact, and the small parts that every screen uses. Strings only ever become text nodes.

export const html = htm.bind(preact.h);
export const render = preact.render;
export const useState = preactHooks.useState;
export const useEffect = preactHooks.useEffect;
export const useLayoutEffect = preactHooks.useLayoutEffect;
export const useErrorBoundary = preactHooks.useErrorBoundary;
export const useMemo = preactHooks.useMemo;
export const useRef = preactHooks.useRef;

// A value outside any component. Those that `use` it are drawn again when what they pick changes.
export class Store {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    this.value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  use(pick = (value) => value) {
    const [, redraw] = useState();
    const shown = useRef();
    shown.current = { pick, picked: pick(this.value) };
    useLayoutEffect(() => {
      const listener = () => shown.current.pick(this.value) !== shown.current.picked && redraw({});
      this.#listeners.add(listener);
      listener();
      return () => this.#listeners.delete(listener);
    }, []);
    return shown.current.picked;
  }
}

const ICONS = {
  history: "M3 12a9 9 0 1 0 3-6.7L3 8M3 3v5h5M12 7v5l3 2",
  live: "M3 8a2 2 0 0 1 2-2h9a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2zM16 10.5 21 8v8l-5-2.5",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l5 5",
  watch: "M2 12s3.5-7 10-7 10 7 10 7-3.5 7-10 7S2 12 2 12M9 12a3 3 0 1 0 6 0 3 3 0 1 0-6 0",
  rule: "M13 2 4 14h7l-1 8 9-12h-7z",
  system: "M3 12h4l3-8 4 16 3-8h4",
  back: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  flag: "M5 21V4M5 4h13l-3 4.5 3 4.5H5",
  warning: "M12 4 2.5 20h19zM12 10v4M12 17v.01",
  power: "M12 3v8M6.5 6.5a8 8 0 1 0 11 0",
  quiet: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5",
  text: "M5 6h14M5 12h14M5 18h8",
  close: "M6 6l12 12M18 6 6 18",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const Badge = ({ tone = "", children }) => html`<span class="badge ${tone}">${children}</span>`;

export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;

// What stands between backticks is a command or a name.
export const Words = ({ text }) => text.split("`").map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

export const Fault = ({ error }) =>
  error ? html`<p class="fault" role="alert"><${Words} text=${error.message ?? error} /></p>` : null;

export function Card({ title, actions, children, class: more = "", ...attributes }) {
  return html`<section class="card ${more}" ...${attributes}>
    ${title && html`<header><h2>${title}</h2>${actions && html`<div class="actions">${actions}</div>`}</header>`}
    ${children}
  </section>`;
}

// Pairs of a name and its text. One without a text is left out.
export function Facts({ facts }) {
  const told = facts.filter(([, text]) => text);
  return html`<dl class="facts">${told.map(([name, text]) => html`<dt>${name}</dt><dd>${text}</dd>`)}</dl>`;
}
