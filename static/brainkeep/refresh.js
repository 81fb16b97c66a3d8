// Fetches the page again, and brings each part marked `data-live` up to date without disturbing whoever is using it.
const SHORTEST_PAUSE_MS = 700;
// A slow page is fetched less often, so that an open tab never keeps the server busy.
const PAUSE_PER_FETCH = 5;

let timer = null;
let latest = 0;
let quietUntil = 0;
let isStale = false;

function isBeingEdited(node) {
  if (node.matches("textarea, input:not([type=checkbox], [type=radio], [type=hidden])")) {
    return node.value !== node.defaultValue;
  }
  return node.matches("select:focus, .htmx-request, .menu[open], [data-editing]");
}

function morph(html, byOwnAction) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const parts = [...document.querySelectorAll("[data-live]:not([data-live] [data-live])")];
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
  document.dispatchEvent(new CustomEvent("refreshed"));
}

export async function refresh({ byOwnAction = false, from } = {}) {
  const turn = ++latest;
  if (from) return morph(from, byOwnAction);
  const [address, began] = [location.href, performance.now()];
  const response = await fetch(address, { headers: { "Live-Refresh": "true" } }).catch(() => null);
  const html = await response?.text().catch(() => null);
  quietUntil = performance.now() + Math.max(SHORTEST_PAUSE_MS, PAUSE_PER_FETCH * (performance.now() - began));
  if (!html || address !== location.href) return;
  // What was shown has been erased, or access to it has ended.
  if (response.redirected || [403, 404].includes(response.status)) location.reload();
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

document.addEventListener("visibilitychange", () => isStale && refreshSoon());
