// The shortcuts that parts/overlays.html lists.
import { closeMenus, setDrawer } from "./frame.js";

const CHORD_MS = 1_500;
let goingSince = -Infinity;
// The text that the scope switcher's list answers, and the text at which Enter was pressed.
let listedFor = null;
let enteredAt = null;

function step(selector, by) {
  const stops = [...document.querySelectorAll(selector)].filter((stop) => stop.checkVisibility());
  stops[Math.max(stops.indexOf(document.activeElement) + by, 0)]?.focus();
}

function search() {
  const box = document.querySelector("main input[type=search]");
  if (!box) return document.querySelector("[data-go=m]") && location.assign(`${document.querySelector("[data-go=m]").href}#search`);
  box.focus();
  box.select();
}

function switchScope() {
  setDrawer(true);
  document.getElementById("scope-switcher")?.setAttribute("open", "");
  document.querySelector("#scope-switcher input")?.focus();
}

function takeFirstScope() {
  const typed = document.querySelector("#scope-switcher[open] input")?.value;
  if (typed !== enteredAt || typed !== listedFor) return;
  enteredAt = null;
  document.querySelector("#scope-choices a")?.click();
}

function enterScope(typed) {
  enteredAt = typed;
  takeFirstScope();
}

const SHORTCUTS = {
  "/": search,
  "?": () => document.getElementById("shortcuts").showModal(),
  g: () => (goingSince = performance.now()),
  j: () => step("main [data-row]", 1),
  k: () => step("main [data-row]", -1),
  n: () => document.querySelector("[data-new]")?.click(),
  s: switchScope,
};

function meaningOf({ key, target, ctrlKey, metaKey, altKey }) {
  if (key === "Enter" && (ctrlKey || metaKey)) return target.form && (() => target.form.requestSubmit());
  if (ctrlKey || metaKey || altKey) return null;
  if (target.closest(".menu[open]")) {
    if (key === "ArrowDown" || key === "ArrowUp") return () => step(".menu[open] .popup :is(a, button, input)", key === "ArrowDown" ? 1 : -1);
    if (key === "Enter" && target.name === "find") return () => enterScope(target.value);
  }
  if (target.matches("textarea, select, input:not([type=checkbox])") || document.querySelector("dialog[open]")) return null;
  const isGoing = performance.now() - goingSince < CHORD_MS;
  goingSince = -Infinity;
  return isGoing ? () => document.querySelector(`[data-go="${CSS.escape(key)}"]`)?.click() : SHORTCUTS[key];
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    closeMenus();
    setDrawer(false);
  }
  const meaning = meaningOf(event);
  if (!meaning) return;
  event.preventDefault();
  meaning();
});

document.getElementById("scope-choices")?.addEventListener("htmx:afterSwap", ({ detail }) => {
  listedFor = new URL(detail.xhr.responseURL).searchParams.get("find");
  takeFirstScope();
});
for (const type of ["input", "focusout"]) document.getElementById("scope-switcher")?.addEventListener(type, () => (enteredAt = null));

if (location.hash === "#search") document.querySelector("main input[type=search]")?.focus();
