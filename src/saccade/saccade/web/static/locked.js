// What a browser without the token is shown.

import { get } from "./api.js";
import { offerToken } from "./token.js";
import { Fault, html, useState } from "./ui.js";

export function LockedScreen() {
  const [fault, setFault] = useState("");
  async function unlock(event) {
    event.preventDefault();
    const pasted = event.target.elements.pasted.value.trim();
    offerToken(pasted.match(/token=([\w-]+)/)?.[1] ?? pasted);
    await get("state").then(
      () => setFault(""),
      (error) => setFault(error.locked ? "That is not this home's token." : error.message),
    );
  }
  return html`<section class="card locked">
    <h1>This browser needs the page's token</h1>
    <p>It has not been here before, or the token was renewed, or another home is now served on this port.
      On the agent's machine, this prints the address that has it:</p>
    <pre>saccade page --address</pre>
    <p>Add the agent's <code>--home</code> if it has one. Open that address once, or paste it here.</p>
    <form onSubmit=${unlock}>
      <input name="pasted" type="password" aria-label="The address, or its token" placeholder="The address, or its token" autocomplete="off" required />
      <button class="primary">Open</button>
    </form>
    <${Fault} error=${fault} />
    <small>Stop does not work from here until then. <code>saccade stop</code> does.</small>
  </section>`;
}
