// A picture that changes. The next is asked for only once the last has come, so a slow link skips
// frames and never shows a blank.

import { html, useLayoutEffect, useRef } from "./ui.js";

export function Picture({ src, alt = "", ...attributes }) {
  const image = useRef();
  const catchUp = () => {
    const it = image.current;
    if (it && src && it.complete && it.getAttribute("src") !== src) it.src = src;
  };
  useLayoutEffect(catchUp, [src]);
  return html`<img ref=${image} alt=${alt} draggable=${false} onLoad=${catchUp} onError=${catchUp} ...${attributes} />`;
}
