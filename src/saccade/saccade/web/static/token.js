// The token, and the requests that carry it. Stop rests on this file alone.

const NAME = "saccade-token";
const PATIENCE_MS = 20_000;

// The browser keeps it for this host and port. One that keeps nothing has it until the tab closes.
const storage = () => {
  try {
    return localStorage;
  } catch {
    return null;
  }
};

const address = new URL(location.href);
// It takes the kept one's place only once it has been let in, as an old link may hold an old token.
let offered = address.searchParams.get("token");
if (offered != null) {
  address.searchParams.delete("token");
  history.replaceState(history.state, "", address);
}

export function offerToken(token) {
  offered = token;
}

export function keepToken(token) {
  storage()?.setItem(NAME, token);
  offered = storage() ? null : token;
}

// It throws an Error in words for the user: `locked` if the token is refused, `silent` if no
// answer came. `read` names the method that reads the answer.
export async function request(path, body, { patience = PATIENCE_MS, priority = "auto", read = "json", signal } = {}) {
  const token = offered ?? storage()?.getItem(NAME) ?? "";
  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}` };
  const timeout = AbortSignal.timeout(patience);
  const options = { signal: signal ? AbortSignal.any([timeout, signal]) : timeout, priority, headers };
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, options);
    const isJson = response.headers.get("Content-Type")?.includes("json");
    answer = await response[response.ok ? read : isJson ? "json" : "text"]();
  } catch {
    throw Object.assign(new Error("saccade does not answer."), { silent: true });
  }
  if (response.ok) {
    if (token === offered) keepToken(token);
    return answer;
  }
  const kept = storage()?.getItem(NAME);
  if (answer.locked && kept && token !== kept) {
    if (token === offered) offered = null;
    return request(path, body, { patience, priority, read, signal });
  }
  const message = answer.error ?? `The request failed: ${response.status} ${response.statusText}.`;
  throw Object.assign(new Error(message), { locked: answer.locked });
}
