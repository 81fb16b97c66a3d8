// Selecting memories: all at once or a range with Shift, and the bar that acts on them.
import { say } from "../toasts.js";

const bar = document.getElementById("selection");
const boxes = () => [...document.querySelectorAll("input[form=selection]")];
const ticked = () => boxes().filter((box) => box.checked).map((box) => box.value);
let anchor = null;
let selected = [];
// How many of the selected others' writes have taken off the page, since the member last changed the selection.
let lost = 0;

function show() {
  selected = ticked();
  const count = selected.length;
  if (!count) lost = 0;
  bar.hidden = !count;
  bar.querySelector("[role=status]").textContent = `${count} selected`;
  const note = lost ? `The list has changed: ${lost} that you had selected left this page and ${lost === 1 ? "is" : "are"} no longer selected.` : "";
  const alert = bar.querySelector("[role=alert]");
  if (alert.textContent !== note) alert.textContent = note;
  const all = document.getElementById("select-all");
  if (!all) return;
  all.checked = count === boxes().length;
  all.indeterminate = count > 0 && !all.checked;
}

function set(some, checked) {
  for (const box of some) box.checked = checked;
  lost = 0;
  show();
}

function showRefreshed({ detail: { byOwnAction } }) {
  const still = ticked();
  if (!byOwnAction) lost += selected.filter((id) => !still.includes(id)).length;
  if (lost && !still.length && !byOwnAction) say("The list has changed, and what you had selected has left this page.");
  show();
}

function select({ target, shiftKey }) {
  if (target.id === "select-all") set(boxes(), target.checked);
  else if (target.closest("[data-deselect]")) set(boxes(), false);
  else if (target.matches("input[form=selection]")) {
    const ends = [shiftKey && anchor?.isConnected ? anchor : target, target].map((box) => boxes().indexOf(box));
    set(boxes().slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
    anchor = target;
  }
}

if (bar) {
  document.addEventListener("click", select);
  document.addEventListener("refreshed", showRefreshed);
  // A live refresh may be the first to show what the member's own action took away.
  document.addEventListener("done", () => ([selected, lost] = [[], 0]));
  for (const name of ["htmx:afterSwap", "pageshow"]) addEventListener(name, show, { capture: true });
}
