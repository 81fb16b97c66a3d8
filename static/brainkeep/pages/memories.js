// Selecting memories: all at once or a range with Shift, and the bar that acts on them.
const bar = document.getElementById("selection");
const boxes = () => [...document.querySelectorAll("input[form=selection]")];
let anchor = null;

function show() {
  const count = boxes().filter((box) => box.checked).length;
  bar.hidden = !count;
  bar.querySelector("[role=status]").textContent = `${count} selected`;
  const all = document.getElementById("select-all");
  if (!all) return;
  all.checked = count === boxes().length;
  all.indeterminate = count > 0 && !all.checked;
}

function set(some, checked) {
  for (const box of some) box.checked = checked;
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
  for (const name of ["refreshed", "htmx:afterSwap", "pageshow"]) addEventListener(name, show, { capture: true });
}
