// Shows why an action was refused: in its form, by the labels that the form has, or else in a toast.
import { say } from "./toasts.js";

function labelOf(field) {
  const texts = [...(field?.labels?.[0]?.childNodes ?? [])].filter((node) => node instanceof Text);
  // What follows a comma is a hint, as in "Importance, 1 to 10".
  return (texts.map(({ data }) => data).join("").trim() || field?.ariaLabel)?.split(",")[0];
}

function worded(message, subject, [first, ...others]) {
  const label = subject && labelOf(first);
  const more = [...new Set(others.map(labelOf))].filter((other) => other && other !== label);
  return (label ? label + message.slice(subject.length) : message) + (more.length ? ` Also check: ${more.join(", ")}.` : "");
}

// As `ChangedMeanwhile` in brainkeep/dashboard/meanwhile.py describes them.
function showChanges(note, form, { holds, resend }) {
  for (const [name, text] of Object.entries(holds)) {
    const line = Object.assign(document.createElement("span"), { className: "text held", dir: "auto", tabIndex: 0 });
    const label = labelOf(form.querySelector(`label [name=${name}]`)) ?? name[0].toUpperCase() + name.slice(1);
    line.textContent = `${label}: ${text || "(empty)"}`;
    note.append(line);
  }
  for (const [name, value] of Object.entries(resend)) form.elements[name].value = value;
}

export function clearRefusal(form) {
  form?.querySelector(".refusal")?.remove();
  form?.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
}

export function refuse(source, { message, subject, fields = [] }, changes) {
  const place = source.closest("form:not([data-filters], [data-inline]), dialog[open]");
  const inputs = [...((place ?? source.closest("form"))?.querySelectorAll("[name]") ?? [])];
  const named = (path) => inputs.filter(({ name }) => name === path.split(/[.[]/)[0]);
  // Of several fields with one name, the server's words say which is meant.
  const said = worded(message, subject, fields.map((path) => (named(path).length === 1 ? named(path)[0] : null)));
  if (!place?.isConnected) return say(said, { isError: true });
  const note = Object.assign(document.createElement("p"), { className: "note bad refusal", role: "alert", textContent: said });
  if (changes) showChanges(note, place, changes);
  place.insertBefore(note, place.querySelector(":scope > .row:last-child"));
  const wrong = fields.flatMap(named);
  for (const field of wrong) {
    field.setAttribute("aria-invalid", "true");
    field.closest("details")?.setAttribute("open", "");
  }
  wrong[0]?.focus();
  note.scrollIntoView({ block: "nearest" });
}
