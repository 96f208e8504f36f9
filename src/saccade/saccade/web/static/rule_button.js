// A button that changes the rules. While the agent is armed it asks first, as one slip of a finger
// could take away the rule that stops a robot, or start one that types.

import { Dialog } from "./dialog.js";
import { contact } from "./live.js";
import { html, useState } from "./ui.js";

export const useIsActing = () => contact.use((it) => Boolean(it.live?.armed && !it.live.stopped));

// Without `mayAct`, the change has no bearing on any input.
export function RuleButton({ words, about, kind = "quiet", mayAct, onClick }) {
  const [isAsking, setAsking] = useState(false);
  const asks = useIsActing() && mayAct;
  const close = () => setAsking(false);
  return html`<button class=${kind} aria-label="${words}: ${about}" onClick=${() => (asks ? setAsking(true) : onClick())}>${words}</button>
    ${isAsking &&
    html`<${Dialog} title="The agent is armed" onClose=${close}>
      <p><b>${words}: ${about}</b></p>
      <p>This holds at once. A rule that goes no longer guards anything, and one that comes may act.</p>
      <footer><button onClick=${close}>Cancel</button><button class="primary" onClick=${() => (close(), onClick())}>${words} now</button></footer>
    <//>`}`;
}
