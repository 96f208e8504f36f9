// Stop. It goes out as the button goes down, and never waits for the rest of the page.

import { ask, toast } from "./api.js";
import { byId } from "./dom.js";

async function stop() {
  try {
    const { told } = await ask("stop", {}, { patience: 8000, priority: "high" });
    toast(`${told[0].toUpperCase()}${told.slice(1)}.`);
  } catch (error) {
    toast(`Stop is NOT confirmed: ${error.message} Try \`saccade stop\`.`, "bad");
  }
}

let isSent = false;
byId("stop").onpointerdown = (event) => {
  isSent = event.button === 0;
  if (isSent) stop();
};
// The keyboard and assistive tools send only a click.
byId("stop").onclick = (event) => {
  if (!(isSent && event.detail)) stop();
  isSent = false;
};
