// What happens around a request by htmx: asking first, dialogs, and telling how it went.
import { closeMenus } from "./frame.js";
import { refresh } from "./refresh.js";
import { say } from "./toasts.js";

const dialog = document.getElementById("dialog");
const confirmation = document.getElementById("confirm");

function toldBy(xhr) {
  return JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}");
}

function clearRefusal(form) {
  form?.querySelector(".refusal")?.remove();
  form?.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
}

function refuse(source, { message, fields = [] }) {
  const place = source.closest("form:not([data-filters], [data-inline]), dialog[open]");
  if (!place?.isConnected) return say(message, { isError: true });
  const note = document.createElement("p");
  note.className = "note bad refusal";
  note.role = "alert";
  note.textContent = message;
  place.insertBefore(note, place.querySelector(":scope > .row:last-child"));
  const names = fields.map((name) => name.split(/[.[]/)[0]);
  const wrong = [...place.querySelectorAll("[name]")].filter((field) => names.includes(field.name));
  for (const field of wrong) {
    field.setAttribute("aria-invalid", "true");
    field.closest("details")?.setAttribute("open", "");
  }
  wrong[0]?.focus();
  note.scrollIntoView({ block: "nearest" });
}

function finish(source, { message }, body) {
  const taken = body && JSON.parse(body);
  const undo = taken && ((button) => htmx.ajax("POST", taken.url, { source: button, values: taken.fields }));
  if (source.matches("form[data-resets]")) source.reset();
  dialog.close();
  closeMenus();
  say(message, { undo });
  refresh({ byOwnAction: true });
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = document.body.dataset.csrf;
});

document.addEventListener("htmx:confirm", (event) => {
  const { question, elt, triggeringEvent, issueRequest } = event.detail;
  if (!question) return;
  event.preventDefault();
  confirmation.querySelector("p").textContent = question;
  const asker = triggeringEvent?.submitter ?? elt;
  confirmation.querySelector("[value=yes]").textContent = elt.dataset.confirmLabel ?? (asker.textContent.trim() || "Yes");
  confirmation.returnValue = "";
  confirmation.addEventListener("close", () => confirmation.returnValue && issueRequest(true), { once: true });
  confirmation.showModal();
});

// On the request itself, since a live refresh may take its source off the page before the answer comes.
document.addEventListener("htmx:beforeSend", ({ detail: { xhr, elt } }) => {
  clearRefusal(elt.closest("dialog") ?? elt.closest("form"));
  xhr.addEventListener("error", () => refuse(elt, { message: "The server did not answer. Check that it is running, and try again." }));
  xhr.addEventListener("load", () => {
    const { done, refused } = toldBy(xhr);
    if (done) finish(elt, done, xhr.responseText);
    else if (refused) refuse(elt, refused);
    else if (xhr.status >= 400) refuse(elt, { message: `The server refused this (${xhr.status}). Reload the page, and try again.` });
  });
});

dialog.addEventListener("htmx:afterSwap", (event) => {
  if (event.target !== dialog) return;
  closeMenus();
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input:not([type=hidden]), textarea, select")?.focus();
});
dialog.addEventListener("close", () => dialog.open || dialog.replaceChildren());

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-close]")) {
    const open = target.closest("dialog");
    if (open) open.close();
    else history.back();
  }
  const copier = target.closest("[data-copy]");
  if (!copier) return;
  getSelection().selectAllChildren(copier.closest(".copyable").querySelector("pre"));
  // The clipboard is closed to pages served over plain HTTP. There the text stays selected, for Ctrl-C.
  await navigator.clipboard?.writeText(getSelection().toString()).then(() => say("Copied."), () => {});
});
