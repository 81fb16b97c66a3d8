// Keeps the address in step with a form of filters, so that Back, a reload and a shared link show the same.
import { holdRefreshes, refresh } from "./refresh.js";

// A little longer than the form waits before it is sent.
const UNSENT_MS = 400;
const { team } = document.body.dataset;
let shownQuery = location.search;
let lastChanged = null;

if (team) {
  // A page may name an address that will go on showing it, where its own would move on to something else.
  const address = new URL(document.querySelector("[data-address]")?.dataset.address ?? location, location);
  address.searchParams.set("team", team);
  history.replaceState(null, "", address);
  shownQuery = location.search;
}

// A refresh would put a choice that has not been sent back to what the address says.
document.addEventListener("input", ({ target }) => target.closest("[data-filters]") && setTimeout(holdRefreshes(), UNSENT_MS));

document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr, successful, requestConfig } }) => {
  if (!elt.matches("[data-filters]") || !successful || xhr.getResponseHeader("HX-Trigger")) return;
  const address = new URL(xhr.responseURL);
  address.search = new URLSearchParams([...address.searchParams].filter(([, value]) => value));
  if (address.search === location.search) return;
  // Typing on in one field is one step of the history.
  const changed = requestConfig.triggeringEvent?.target;
  const goesOn = changed === lastChanged && changed?.matches("input, textarea");
  history[goesOn ? "replaceState" : "pushState"](null, "", address);
  lastChanged = changed;
  shownQuery = location.search;
  refresh({ from: xhr.responseText });
});

addEventListener("popstate", () => location.search === shownQuery || location.reload());
