// Asks the server, and keeps a screen's answers up to date.

import { toast } from "./toasts.js";
import { request } from "./token.js";
import { Store, useEffect, useRef, useState } from "./ui.js";

const REMEMBERED_ANSWERS = 40;

export const pictureKey = new Store("");
const edition = new Store(0);
const remembered = new Map(); // so that Back shows its screen at once

export const reload = () => edition.set(edition.value + 1);

export function withQuery(path, query) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export const get = (path, query, options) => request(withQuery(path, query), null, options);
export const post = (path, body, options) => request(path, body ?? {}, options);
export const pictureUrl = (path, query) => withQuery(`/pictures/${path}`, { ...query, key: pictureKey.value });
export const momentUrl = ({ run, source, t }, width) => pictureUrl("moment", { run, source, t, width });

const underWay = new Set();

// An edit. It gives the answer, or null. A refusal goes to `setFault`, if there is one.
export async function act(path, body, setFault) {
  const asked = JSON.stringify([path, body]);
  if (underWay.has(asked)) return null; // a double click
  underWay.add(asked);
  try {
    const answer = await post(path, body);
    const { told, undo } = answer;
    if (told) toast(told, { undo: undo && (() => act(undo.path, undo.body)) });
    setFault?.("");
    return answer;
  } catch (error) {
    if (setFault) setFault(error.message);
    else toast(error.message, { tone: "bad" });
    return null;
  } finally {
    underWay.delete(asked);
    reload();
  }
}

// `answer` is undefined until one has come. `earlier` is the last one to any query, to show meanwhile.
// It asks again after each edit, whenever `version` changes, and every `periodMs`, which may be a
// function of the answer. It never has two requests under way, and drops the one that it has when
// its screen goes: a browser has six connections, and Stop needs one. No edit changes an answer that
// `isFixed`.
export function useAnswer(path, query, { periodMs = 0, version, patience, isFixed } = {}) {
  const address = path && withQuery(path, query);
  const [got, setGot] = useState({});
  const askAgain = useRef();
  useEffect(() => {
    if (!address) return;
    const leaving = new AbortController();
    let [isAsking, isStale, isDone, timer] = [false, false, false, 0];
    async function ask() {
      clearTimeout(timer);
      isStale = isAsking;
      if (isAsking || isDone || document.hidden) return;
      isAsking = true;
      const result = await request(address, null, { patience, signal: leaving.signal }).then(
        (answer) => ({ answer: remember(address, answer) }),
        (error) => ({ error, answer: error.silent ? remembered.get(address) : undefined }),
      );
      isAsking = false;
      if (leaving.signal.aborted) return;
      setGot({ address, ...result });
      const waitMs = typeof periodMs === "function" ? periodMs(result.answer) : periodMs;
      isDone = isFixed && !result.error && !waitMs;
      if (isStale) ask();
      else if (waitMs) timer = setTimeout(ask, waitMs);
    }
    askAgain.current = ask;
    return () => (leaving.abort(), (askAgain.current = null), clearTimeout(timer));
  }, [address]);
  useEffect(() => void askAgain.current?.(), [address, edition.use(), version]);
  if (got.address !== address) return { answer: remembered.get(address), earlier: got.answer };
  // That nothing answers is told once, at the top of the page.
  return { answer: got.answer, error: got.error?.silent && got.answer ? undefined : got.error };
}

export const usePolled = (path, query, periodMs = 1000) => useAnswer(path, query, { periodMs });

function remember(address, answer) {
  remembered.delete(address);
  remembered.set(address, answer);
  if (remembered.size > REMEMBERED_ANSWERS) remembered.delete(remembered.keys().next().value);
  return answer;
}
