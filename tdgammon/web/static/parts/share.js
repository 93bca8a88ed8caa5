// Copying a position: as an ID, a link or a picture.

import { post } from "../base/api.js";
import { button, h, notice } from "../base/dom.js";
import { prefs } from "../base/prefs.js";

const PICTURE_WIDTH = 1464;

/** @param {string} xgid @returns {Promise<Blob>} */
async function picture(xgid) {
  /** @type {Frame} */
  const frame = await post("/boards/view", { xgid, mirrored: prefs.mirrored });
  const image = h("img", { src: URL.createObjectURL(new Blob([frame.svg], { type: "image/svg+xml" })) });
  await image.decode();
  const [width, height] = (frame.svg.match(/viewBox="0 0 (\d+) (\d+)"/) ?? []).slice(1).map(Number);
  const canvas = new OffscreenCanvas(PICTURE_WIDTH, (PICTURE_WIDTH * height) / width);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

/** @param {string} xgid @param {string} id GNU Backgammon's. */
export function shareButtons(xgid, id) {
  /** @param {string} label @param {() => Promise<void>} write */
  const copier = (label, write) =>
    button(label, () => write().then(() => notice(`${label} copied`)), {
      "aria-label": `Copy ${label}`,
    });
  const { clipboard } = navigator;
  return [
    h("span", "", "Copy"),
    copier("XGID", () => clipboard.writeText(xgid)),
    copier("gnubg ID", () => clipboard.writeText(id)),
    copier("Picture", () => clipboard.write([new ClipboardItem({ "image/png": picture(xgid) })])),
  ];
}
