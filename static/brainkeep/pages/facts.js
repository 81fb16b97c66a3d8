// Editing a value in place. While it has `data-editing`, a live refresh leaves it alone.
import { refreshSoon } from "../refresh.js";

function begin(editable) {
  const field = editable.querySelector("textarea");
  editable.dataset.editing = "";
  field.focus();
  field.select();
}

function finish(editable) {
  const hadFocus = editable.contains(document.activeElement);
  delete editable.dataset.editing;
  if (hadFocus) editable.querySelector("[data-edit]").focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-edit]")) begin(target.closest(".editable"));
});

document.addEventListener("keydown", (event) => {
  const { key, target, shiftKey, ctrlKey, metaKey, isComposing } = event;
  const form = target.closest(".editable form");
  if (!form || isComposing) return;
  if (key === "Escape") form.reset();
  // With Shift it is a new line, and with Ctrl the page's own shortcut sends the form.
  if (key !== "Enter" || !target.matches("textarea") || shiftKey || ctrlKey || metaKey) return;
  event.preventDefault();
  if (target.value === target.defaultValue) form.reset();
  else form.requestSubmit();
});

document.addEventListener("reset", ({ target }) => {
  if (!target.matches(".editable form")) return;
  finish(target.parentElement);
  // The value may have changed meanwhile.
  refreshSoon();
});

document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  if (elt.matches(".editable form") && JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}").done) finish(elt.parentElement);
});
