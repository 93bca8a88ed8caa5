// Copying a position: as an ID or as a picture.

import { post } from "../base/api.js";
import { button, h, notice } from "../base/dom.js";
import { prefs } from "../base/prefs.js";
import { lengthText } from "../base/words.js";

const SCALE = 2;
const CAPTION_HEIGHT = 36;

/** What a board does not show. @param {Draft} draft */
function caption({ length, my_score, their_score, crawford, jacoby, beavers }) {
  const rules = length
    ? [`light ${my_score}, dark ${their_score}`, crawford && "Crawford game"]
    : [jacoby && "Jacoby rule", beavers && "beavers"];
  return [lengthText(length), ...rules].filter(Boolean).join(" · ");
}

/** @param {string} xgid @param {string} words @returns {Promise<Blob>} */
async function picture(xgid, words) {
  /** @type {Frame} */
  const frame = await post("/boards/view", { xgid, mirrored: prefs.mirrored });
  const image = h("img", { src: URL.createObjectURL(new Blob([frame.svg], { type: "image/svg+xml" })) });
  await image.decode();
  const [width, height] = (frame.svg.match(/viewBox="0 0 (\d+) (\d+)"/) ?? []).slice(1).map(Number);
  const canvas = new OffscreenCanvas(SCALE * width, SCALE * (height + CAPTION_HEIGHT));
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(SCALE, SCALE);
  Object.assign(pen, { fillStyle: "#fff", font: "18px system-ui", textAlign: "center", textBaseline: "middle" });
  pen.fillRect(0, 0, width, height + CAPTION_HEIGHT);
  pen.drawImage(image, 0, 0, width, height);
  pen.fillStyle = "#222";
  pen.fillText(words, width / 2, height + CAPTION_HEIGHT / 2);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}

/** @param {string} xgid @param {string} id GNU Backgammon's. @param {Draft} draft */
export function shareButtons(xgid, id, draft) {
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
    copier("Picture", () => clipboard.write([new ClipboardItem({ "image/png": picture(xgid, caption(draft)) })])),
  ];
}
