// Dropping a file anywhere on the import page, and showing how far its upload has come.
import { say } from "../toasts.js";

const form = document.getElementById("import");
const input = form.elements.file;
const zone = form.querySelector(".drop");
const [name, about, uploading, state] = ["file-name", "file-about", "uploading", "upload-state"].map((id) => document.getElementById(id));
const [noName, noAbout] = [name.textContent, about.textContent];
const mostBytes = Number(form.dataset.mostBytes);
let sent;

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

// Whether the file that is chosen now is the one whose restore is previewed.
function showRestore() {
  const latest = document.querySelector("#imports .rows > li");
  const isPreviewed = Boolean(sent) && sent === input.files[0] && Boolean(latest?.querySelector("[name=previewed]"));
  form.classList.toggle("restoring", isPreviewed);
}

function showFile() {
  if (input.files[0]?.size > mostBytes) {
    say(`That file is larger than ${size(mostBytes)}. Pack it as a ZIP, or split it.`, { isError: true });
    input.value = "";
  }
  const [file] = input.files;
  name.textContent = file?.name ?? noName;
  about.textContent = file ? size(file.size) : noAbout;
  showRestore();
}

function showProgress({ loaded, total }) {
  uploading.querySelector("progress").value = total ? loaded / total : 0;
  state.textContent = loaded < total ? `Uploading: ${size(loaded)} of ${size(total)}` : "Uploaded. Handing it to the worker…";
}

input.addEventListener("change", showFile);
new MutationObserver(showRestore).observe(form.parentElement, { childList: true, subtree: true });

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    if (event.dataTransfer.files.length !== 1) return say("Drop one file, or several in one ZIP.", { isError: true });
    input.files = event.dataTransfer.files;
    showFile();
  });
}

// The Restore button stands outside the form, where htmx does not look for it.
form.addEventListener("htmx:configRequest", ({ detail: { parameters, triggeringEvent } }) => {
  const button = triggeringEvent?.submitter;
  if (button?.name) parameters[button.name] = button.value;
});

form.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  // The scope field sends requests of its own.
  if (target !== form) return;
  const [file] = input.files;
  sent = file;
  const isDryRun = form.elements.dry_run.checked;
  uploading.hidden = false;
  showProgress({ loaded: 0, total: file.size });
  xhr.upload.addEventListener("progress", showProgress);
  xhr.addEventListener("loadend", () => {
    uploading.hidden = true;
    // After a dry run the file stays chosen, for the real one.
    if (xhr.status === 204 && !isDryRun && input.files[0] === file) input.value = "";
    showFile();
  });
});

addEventListener("beforeunload", (event) => uploading.hidden || event.preventDefault());
showFile();
