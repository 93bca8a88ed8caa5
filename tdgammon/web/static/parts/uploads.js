// Adding match files to the library, from a drop anywhere on the page or from a file picker.

import { get, request, ServerError } from "../base/api.js";
import { go } from "../base/router.js";

/** How the files since the last drop have fared. An `uploads` event tells of each change. */
export const uploads = { total: 0, done: 0, added: 0, known: 0, problems: /** @type {string[]} */ ([]) };

/** @param {File} file @param {Status} limits @returns {Promise<number | undefined>} The match's number. */
async function upload(file, limits) {
  try {
    if (file.size > limits.max_bytes) {
      throw new ServerError(`${file.name} is larger than the limit of ${limits.max_bytes / 2 ** 20} MB`, 413);
    }
    const body = await file.arrayBuffer();
    const answer = await request(`/matches?${new URLSearchParams({ name: file.name })}`, { method: "POST", body });
    uploads[answer.new ? "added" : "known"]++;
    return answer.id;
  } catch (error) {
    const named = error instanceof ServerError && error.message.includes(file.name);
    uploads.problems.push(`${named ? "" : `${file.name}: `}${error instanceof Error ? error.message : error}`);
  } finally {
    uploads.done++;
    dispatchEvent(new Event("uploads"));
  }
}

/**
 * One good file leads straight to its review.
 * @param {File[]} files
 */
export async function addFiles(files) {
  if (uploads.done === uploads.total) Object.assign(uploads, { total: 0, done: 0, added: 0, known: 0, problems: [] });
  uploads.total += files.length;
  if (!files.length) uploads.problems.push("That holds no match file");
  if (location.pathname !== "/review") go("/review");
  dispatchEvent(new Event("uploads"));
  const limits = await get("/status");
  for (const file of files) {
    const number = await upload(file, limits);
    if (number && uploads.total === 1) {
      Object.assign(uploads, { total: 0, done: 0, added: 0, known: 0 });
      go(`/review/${number}`);
    }
  }
}

/**
 * A file, or the match files in a folder and below it.
 * @param {FileSystemEntry} entry @param {string[]} suffixes @returns {Promise<File[]>}
 */
async function filesIn(entry, suffixes) {
  if (entry.isFile)
    return [await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail))];
  const [reader, files] = [/** @type {FileSystemDirectoryEntry} */ (entry).createReader(), /** @type {File[]} */ ([])];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!batch.length) return files;
    for (const each of batch.filter(({ name }) => !name.startsWith("."))) {
      const wanted = each.isDirectory || suffixes.some((suffix) => each.name.toLowerCase().endsWith(suffix));
      if (wanted) files.push(...(await filesIn(each, suffixes)));
    }
  }
}

export function acceptDrops() {
  const { classList } = document.body;
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dropping");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || classList.remove("dropping"));
  addEventListener("drop", async (event) => {
    classList.remove("dropping");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    // The browser empties the drop as soon as this waits for anything.
    const dropped = [...event.dataTransfer.items].flatMap((item) => item.webkitGetAsEntry() ?? item.getAsFile() ?? []);
    const { suffixes } = await get("/status");
    addFiles(
      (await Promise.all(dropped.map((each) => (each instanceof File ? each : filesIn(each, suffixes))))).flat(),
    );
  });
}
