// Dropping files anywhere on the import page, and showing how far their upload has come.
import { say } from "../toasts.js";
import { asOneFile, chosen, dropped } from "./data-files.js";

const form = document.getElementById("import");
const input = form.elements.file;
const folder = document.getElementById("folder");
const zone = form.querySelector(".drop");
const [name, about, uploading, state] = ["file-name", "file-about", "uploading", "upload-state"].map((id) => document.getElementById(id));
const [noName, noAbout] = [name.textContent, about.textContent];
const mostBytes = Number(form.dataset.mostBytes);
let sent;
let latestChoice;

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
  const [file] = input.files;
  name.textContent = file?.name ?? noName;
  about.textContent = file ? size(file.size) : noAbout;
  showRestore();
}

// Leaves one file in the form. Until then it holds none, and cannot be sent.
async function take(choice) {
  latestChoice = choice;
  input.files = new DataTransfer().files;
  [name.textContent, about.textContent] = ["Reading…", ""];
  const holder = new DataTransfer();
  let refusal;
  try {
    const files = await choice;
    if (!files.length) refusal = "There are no files in that.";
    else if (files.reduce((sum, { input }) => sum + input.size, 0) > mostBytes) refusal = `That is larger than ${size(mostBytes)}. Pack it as a ZIP, or split it.`;
    else holder.items.add(await asOneFile(files));
  } catch {
    refusal = "The browser could not read all of that. Pack it as a ZIP, and choose the ZIP.";
  }
  if (latestChoice !== choice) return;
  if (refusal) say(refusal, { isError: true });
  input.files = holder.files;
  showFile();
}

function showProgress({ loaded, total }) {
  uploading.querySelector("progress").value = total ? loaded / total : 0;
  state.textContent = loaded < total ? `Uploading: ${size(loaded)} of ${size(total)}` : "Uploaded. Handing it to the worker…";
}

input.addEventListener("change", () => (input.files.length ? take(chosen(input.files)) : showFile()));
folder.addEventListener("change", () => {
  take(chosen(folder.files));
  folder.value = "";
});
document.getElementById("choose-folder").addEventListener("click", () => folder.click());
new MutationObserver(showRestore).observe(form.parentElement, { childList: true, subtree: true });

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", type === "dragover");
    if (type === "drop") take(dropped(event.dataTransfer));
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
