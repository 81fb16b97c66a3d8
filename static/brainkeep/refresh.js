// Fetches the page again, and brings each part marked `data-live` up to date without disturbing whoever is using it.
import { keepFocus } from "./focus.js";
import { guardPointer } from "./pointer.js";

// A navigation may be cancelled or turn into a download, and no event says so.
export const NAVIGATION_MS = 10_000;
const SHORTEST_PAUSE_MS = 700;
// A slow page is fetched less often, so that an open tab never keeps the server busy.
const PAUSE_PER_FETCH = 5;

let timer = null;
let latest = 0;
let quietUntil = 0;
let isStale = false;
let isGone = false;
let holdsTaken = 0;
const holds = new Set();

// No refresh starts or acts until the function that this returns has been called.
export function holdRefreshes() {
  let resolve;
  const hold = new Promise((given) => (resolve = given));
  holds.add(hold);
  holdsTaken++;
  return () => {
    holds.delete(hold);
    resolve();
  };
}

export async function whenFree() {
  while (holds.size) await Promise.all(holds);
}

function isBeingEdited(node) {
  if (node.matches("textarea, input:not([type=checkbox], [type=radio], [type=hidden])")) {
    return node.value !== node.defaultValue;
  }
  return node.matches("select:focus, .htmx-request, .menu[open], [data-editing]");
}

function morph(html, byOwnAction) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const parts = [...document.querySelectorAll("[data-live]:not([data-live] [data-live])")];
  const [restoreFocus, checkPointer] = [keepFocus(), guardPointer()];
  for (const part of parts) {
    const replacement = fresh.getElementById(part.id);
    if (!replacement) continue;
    Idiomorph.morph(part, replacement, {
      callbacks: {
        beforeNodeMorphed(old, next) {
          if (!(old instanceof Element)) return true;
          // Custom elements draw their own insides, from their attributes.
          if (old.localName.includes("-")) {
            for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
            return false;
          }
          return byOwnAction || !isBeingEdited(old);
        },
        beforeNodeRemoved: (node) => !(node instanceof Element && node.matches(byOwnAction ? ".refusal" : ".refusal, :has([data-editing])")),
        beforeAttributeUpdated: (name) => name !== "open" && (byOwnAction || name !== "checked"),
      },
    });
  }
  // htmx keeps what it read from an element's attributes until it is shown the element again.
  for (const part of parts) htmx.process(part);
  document.dispatchEvent(new CustomEvent("refreshed", { detail: { byOwnAction } }));
  restoreFocus();
  checkPointer();
}

// What was shown has been erased, or access to it has ended.
function showGone(html) {
  if (isGone) return;
  isGone = true;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  document.title = fresh.title;
  for (const open of document.querySelectorAll("dialog[open]")) open.close();
  document.getElementById("main").replaceChildren(...fresh.getElementById("main").childNodes);
}

export async function refresh({ byOwnAction = false, from } = {}) {
  if (from) {
    latest++;
    return morph(from, byOwnAction);
  }
  await whenFree();
  const [turn, holdsBefore] = [++latest, holdsTaken];
  const [address, began] = [location.href, performance.now()];
  const response = await fetch(address, { headers: { "Live-Refresh": "true" } }).catch(() => null);
  const html = await response?.text().catch(() => null);
  quietUntil = performance.now() + Math.max(SHORTEST_PAUSE_MS, PAUSE_PER_FETCH * (performance.now() - began));
  if (!html || address !== location.href) return;
  if (holdsTaken !== holdsBefore) return refresh({ byOwnAction });
  if (response.headers.has("Live-Gone")) showGone(html);
  else if (response.redirected || [403, 404].includes(response.status) || (isGone && response.ok)) location.reload();
  else if (response.ok && (turn === latest || byOwnAction)) morph(html, byOwnAction);
}

export function refreshSoon() {
  isStale = true;
  if (timer || document.hidden) return;
  timer = setTimeout(async () => {
    isStale = false;
    await refresh();
    timer = null;
    if (isStale) refreshSoon();
  }, quietUntil - performance.now());
}

addEventListener("beforeunload", () => {
  setTimeout(holdRefreshes(), NAVIGATION_MS);
});
document.addEventListener("visibilitychange", () => isStale && refreshSoon());
