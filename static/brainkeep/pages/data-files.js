// Folders and several files as one ZIP, which keeps the paths that a form would drop.
import { downloadZip } from "../../vendor/client-zip/client-zip.js";

// Such as .git and .env, which must not leave the machine.
const isHidden = (name) => name.startsWith(".");

async function* below(entry) {
  if (entry.isFile) return yield { name: entry.fullPath.slice(1), input: await new Promise((...settle) => entry.file(...settle)) };
  const reader = entry.createReader();
  // A reader gives a hundred at a time.
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const child of some) if (!isHidden(child.name)) yield* below(child);
  }
}

// Call it during the event, after which the browser takes the items away.
export async function dropped({ items, files }) {
  const entries = [...items].filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return chosen(files);
  const found = [];
  for (const entry of entries) for await (const file of below(entry)) found.push(file);
  return found;
}

export function chosen(files) {
  const named = [...files].map((input) => ({ name: input.webkitRelativePath || input.name, input }));
  return named.filter(({ name }) => !name.split("/").slice(1).some(isHidden));
}

export async function asOneFile(files) {
  if (files.length === 1 && !files[0].name.includes("/")) return files[0].input;
  const [top, ...others] = new Set(files.map(({ name }) => name.split("/")[0]));
  return new File([await downloadZip(files).blob()], others.length ? `${files.length} files` : top);
}
