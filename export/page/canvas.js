// Canvases that are known to work. Past its limit on a canvas's size, or on the memory of all of
// them, Safari raises no error: it draws nothing, and saves a blank file.

import { BriarPatchError } from "./errors.js";

const PROBE = [40, 120, 200, 255];
/** Some browsers add a little noise to what is read from a canvas, against fingerprinting. */
export const NOISE = 8;

/** @type {Record<number, [number, number, number, number]>} What makes each EXIF orientation upright. */
const TURNS = {
  1: [1, 0, 0, 1],
  2: [-1, 0, 0, 1],
  3: [-1, 0, 0, -1],
  4: [1, 0, 0, -1],
  5: [0, 1, 1, 0],
  6: [0, 1, -1, 0],
  7: [0, -1, -1, 0],
  8: [0, -1, 1, 0],
};

/**
 * @param {CanvasImageSource} source
 * @param {number} across its size before it is turned
 * @param {number} down
 */
export function drawn(source, across, down, orientation = 1) {
  const [a, b, c, d] = TURNS[orientation] ?? TURNS[1];
  const [width, height] = a ? [across, down] : [down, across];
  const canvas = new OffscreenCanvas(width, height);
  if (!holdsItsLastPixel(canvas)) {
    release(canvas);
    const megapixels = ((width * height) / 1e6).toFixed(1);
    throw new BriarPatchError(
      `This browser cannot hold a photo of ${width} × ${height} pixels (${megapixels} megapixels). ` +
        "Make a smaller copy, or use a browser on a computer.",
    );
  }
  const context = contextOf(canvas);
  context.setTransform(a, b, c, d, a + c < 0 ? width : 0, b + d < 0 ? height : 0);
  context.drawImage(source, 0, 0, across, down);
  return canvas;
}

/** @param {OffscreenCanvas} canvas */
export function contextOf(canvas) {
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new BriarPatchError("This browser cannot hold a photo this large.");
  return context;
}

/**
 * Safari counts a canvas against its limit until it is collected, which can be many photos later.
 * @param {OffscreenCanvas} canvas
 */
export function release(canvas) {
  canvas.width = canvas.height = 1;
}

/** @param {OffscreenCanvas} canvas */
function holdsItsLastPixel(canvas) {
  const pixel = /** @type {const} */ ([canvas.width - 1, canvas.height - 1, 1, 1]);
  try {
    const context = contextOf(canvas);
    context.fillStyle = `rgb(${PROBE.slice(0, 3)})`;
    context.fillRect(...pixel);
    const { data } = context.getImageData(...pixel);
    context.clearRect(...pixel);
    return PROBE.every((level, channel) => Math.abs(data[channel] - level) <= NOISE);
  } catch {
    return false;
  }
}
