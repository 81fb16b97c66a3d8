// What happens around a request by htmx: asking first, dialogs, and telling how it went.
import { closeMenus } from "./frame.js";
import { hasJustSlid } from "./pointer.js";
import { holdRefreshes, NAVIGATION_MS, refresh } from "./refresh.js";
import { clearRefusal, refuse } from "./refusals.js";
import { say } from "./toasts.js";

const dialog = document.getElementById("dialog");
const confirmation = document.getElementById("confirm");
// Sources whose action the page does not show yet.
const busy = new WeakSet();
const typedIn = new WeakSet();

function toldBy(xhr) {
  return JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}");
}

function disable(source) {
  // A button that is really disabled would lose the focus.
  const buttons = source.matches("button") ? [source] : source.querySelectorAll("button:not([type=button], [hx-post])");
  busy.add(source);
  for (const button of buttons) button.ariaDisabled = "true";
  return () => {
    busy.delete(source);
    for (const button of buttons) button.ariaDisabled = null;
  };
}

// The second click of a double click may land on the next row's button, once that has moved up.
function isRepeat(source, event) {
  if (!source.matches("[hx-post]") || !["click", "submit"].includes(event?.type)) return false;
  return busy.has(source) || hasJustSlid(source) || event.detail > 1;
}

function ask(question, label, onYes) {
  confirmation.querySelector("p").textContent = question;
  confirmation.querySelector("[value=yes]").textContent = label;
  confirmation.returnValue = "";
  // Not a listener for once, which the late `close` of the question before would use up.
  confirmation.onclose = () => confirmation.returnValue && onYes();
  confirmation.showModal();
}

function keepTypedText(event) {
  const fields = [...dialog.querySelectorAll("textarea, input:not([type=checkbox], [type=radio], [type=search])")];
  if (!fields.some((field) => typedIn.has(field) && field.value.trim() && field.value !== field.defaultValue)) return;
  event.preventDefault();
  ask("Discard what you have typed?", "Discard", () => dialog.close());
}

function finish(source, { message }, body) {
  const taken = body && JSON.parse(body);
  const undo = taken && ((button) => htmx.ajax("POST", taken.url, { source: button, values: taken.fields }));
  if (source.matches("form[data-resets]")) source.reset();
  dialog.close();
  closeMenus();
  say(message, { undo });
  return refresh({ byOwnAction: true });
}

function tell(source, xhr) {
  const { done, refused } = toldBy(xhr);
  if (done) return finish(source, done, xhr.responseText);
  if (refused) refuse(source, refused, xhr.responseText && JSON.parse(xhr.responseText));
  else if (xhr.status === 503) refuse(source, { message: "The database is away or full. Try again shortly." });
  else if (xhr.status >= 400) refuse(source, { message: `The server refused this (${xhr.status}). Reload the page, and try again.` });
}

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = document.body.dataset.csrf;
});

document.addEventListener("htmx:confirm", (event) => {
  const { question, elt, triggeringEvent, issueRequest } = event.detail;
  if (isRepeat(elt, triggeringEvent)) return event.preventDefault();
  if (!question) return;
  event.preventDefault();
  const asker = triggeringEvent?.submitter ?? elt;
  ask(question, elt.dataset.confirmLabel ?? (asker.textContent.trim() || "Yes"), () => issueRequest(true));
});

// On the request itself, since a live refresh may take its source off the page before the answer comes.
document.addEventListener("htmx:beforeSend", ({ detail: { xhr, elt, requestConfig } }) => {
  clearRefusal(elt.closest("dialog") ?? elt.closest("form"));
  xhr.addEventListener("error", () => refuse(elt, { message: "The server did not answer. Check that it is running, and try again." }));
  const [release, enable] = requestConfig.verb === "post" ? [holdRefreshes(), disable(elt)] : [];
  xhr.addEventListener("loadend", async () => {
    if (xhr.getResponseHeader("HX-Redirect") || xhr.getResponseHeader("HX-Refresh")) {
      await new Promise((resolve) => setTimeout(resolve, NAVIGATION_MS));
    }
    release?.();
    try {
      await tell(elt, xhr);
    } finally {
      enable?.();
    }
  });
});

dialog.addEventListener("htmx:afterSwap", (event) => {
  if (event.target !== dialog) return;
  closeMenus();
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input:not([type=hidden]), textarea, select")?.focus();
});
dialog.addEventListener("input", ({ target }) => typedIn.add(target));
dialog.addEventListener("cancel", (event) => event.target === dialog && event.cancelable && keepTypedText(event));
// A browser lets a page refuse only one `cancel` in a row, and may close both dialogs at one press of the key.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.isComposing || !dialog.open) return;
  if (!confirmation.open) return keepTypedText(event);
  event.preventDefault();
  confirmation.close();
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
