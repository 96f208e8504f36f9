// A dialog that leaves the bar alive. A modal one would put Stop out of reach.

import { pushLayer } from "./router.js";
import { Icon, html, render, useLayoutEffect, useRef } from "./ui.js";

export function Dialog({ title, onClose, wide, children }) {
  const own = useRef({ place: document.createElement("div") }).current;
  own.onClose = onClose;
  const close = () => own.onClose();

  useLayoutEffect(() => {
    render(
      html`<div class="shade" onClick=${close}></div>
        <section class="sheet ${wide ? "wide" : ""}" role="dialog" aria-label=${title} tabindex="-1">
          <header>
            <h2>${title}</h2>
            <button type="button" class="quiet" aria-label="Close" onClick=${close}><${Icon} name="close" /></button>
          </header>
          ${children}
        </section>`,
      own.place,
    );
  });

  useLayoutEffect(() => {
    const [opener, main, dialogs] = [document.activeElement, ...["main", "dialogs"].map((id) => document.getElementById(id))];
    const onKey = (event) => event.key === "Escape" && dialogs.lastChild === own.place && close();
    const leave = pushLayer(close);
    dialogs.append(own.place);
    main.inert = true;
    (own.place.querySelector("[autofocus]") ?? own.place.querySelector(".sheet")).focus();
    addEventListener("keydown", onKey);
    return () => {
      removeEventListener("keydown", onKey);
      render(null, own.place);
      own.place.remove();
      main.inert = dialogs.childElementCount > 0;
      opener?.focus({ preventScroll: true });
      leave();
    };
  }, []);
  return null;
}
