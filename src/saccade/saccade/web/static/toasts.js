// One line at the foot of the page. It has a row of its own, so it covers nothing. Stop tells its
// outcome here, so this uses no library.

const SHOWN_MS = 7000;

let timer = 0;

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

// `undo` is a function, which gets a button.
export function toast(text, { tone = "", undo } = {}) {
  const place = document.getElementById("toast");
  const clear = () => place.replaceChildren();
  const words = text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
  const buttons = [element("button", { onclick: clear, className: "dismiss", ariaLabel: "Dismiss" }, "×")];
  if (undo) buttons.unshift(element("button", { onclick: () => (clear(), undo()) }, "Undo"));
  place.replaceChildren(element("div", { className: tone }, element("p", {}, ...words), ...buttons));
  clearTimeout(timer);
  timer = setTimeout(clear, tone || undo ? 3 * SHOWN_MS : SHOWN_MS);
}
