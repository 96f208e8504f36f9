// Stop. It goes out as the button goes down, and never waits for the rest of the page.

import { toast } from "./toasts.js";
import { request } from "./token.js";

async function stop() {
  try {
    const { told } = await request("stop", {}, { patience: 12_000, priority: "high" });
    toast(`${told[0].toUpperCase()}${told.slice(1)}.`);
  } catch (error) {
    toast(`Stop is NOT confirmed: ${error.message} Try \`saccade stop\`.`, { tone: "bad" });
  }
}

const button = document.getElementById("stop");
let isSent = false;
button.onpointerdown = (event) => {
  isSent = event.button === 0;
  if (isSent) stop();
};
// The keyboard and assistive tools send only a click.
button.onclick = (event) => {
  if (!(isSent && event.detail)) stop();
  isSent = false;
};
