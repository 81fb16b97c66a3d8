// Shows why an action was refused: in its form, by the labels that the form has, or else in a toast.
import { say } from "./toasts.js";

function labelOf(field) {
  const texts = [...(field?.labels?.[0]?.childNodes ?? [])].filter((node) => node instanceof Text);
  // What follows a comma is a hint, as in "Importance, 1 to 10".
  return (texts.map(({ data }) => data).join("").trim() || field?.ariaLabel)?.split(",")[0];
}

function worded(message, reason, [first, ...others]) {
  const label = reason && labelOf(first);
  const more = [...new Set(others.map(labelOf))].filter((other) => other && other !== label);
  return (label ? `${label}: ${reason}` : message) + (more.length ? ` Also check: ${more.join(", ")}.` : "");
}

// `holds` and `resend` are as `EditConflict` in dashboard/edit_conflicts.py describes them.
function heldLines(form, holds) {
  return Object.entries(holds).map(([name, text]) => {
    const label = labelOf(form?.querySelector(`label [name="${name}"]:not([type=radio])`)) ?? name[0].toUpperCase() + name.slice(1);
    return `${label}: ${text || "(empty)"}`;
  });
}

function armSecondTry(form, resend) {
  for (const [name, value] of Object.entries(resend)) {
    if (!form.elements[name]) form.prepend(Object.assign(document.createElement("input"), { type: "hidden", name }));
    form.elements[name].value = value;
  }
}

export function clearRefusal(form) {
  form?.querySelector(".refusal")?.remove();
  form?.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
}

export function refuse(source, { message, reason, fields = [] }, changes) {
  const form = source.closest("form");
  // A conflict needs a decision, so even a form of one line shows it in place.
  const place = (changes && form) || source.closest("form:not([data-filters], [data-inline]), dialog[open]");
  const held = changes ? heldLines(form, changes.holds) : [];
  if (changes && form) armSecondTry(form, changes.resend);
  const inputs = [...((place ?? form)?.querySelectorAll("[name]") ?? [])];
  const named = (path) => inputs.filter(({ name }) => name === path.split(/[.[]/)[0]);
  // Of several fields with one name, the server's words say which is meant.
  const said = worded(message, reason, fields.map((path) => (named(path).length === 1 ? named(path)[0] : null)));
  if (!place?.isConnected) return say([said, ...held].join(" "), { isError: true });
  const note = Object.assign(document.createElement("p"), { className: "note bad refusal", role: "alert", textContent: said });
  for (const textContent of held) {
    note.append(Object.assign(document.createElement("span"), { className: "text held", dir: "auto", tabIndex: 0, textContent }));
  }
  const wrong = fields.flatMap(named);
  // Under the one field at fault, if that has a line to itself. Otherwise above the buttons.
  const line = wrong.length === 1 && !changes ? wrong[0].closest(".field") : null;
  if (line?.parentElement === place) line.after(note);
  else place.insertBefore(note, place.querySelector(":scope > .row:last-child"));
  for (const field of wrong) {
    field.setAttribute("aria-invalid", "true");
    field.closest("details")?.setAttribute("open", "");
  }
  wrong[0]?.focus();
  note.scrollIntoView({ block: "nearest" });
}
