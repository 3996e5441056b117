// A photo between its file and a canvas. A canvas holds pixels only, so metadata stays behind.

import { BriarPatchError } from "./errors.js";

const MAX_MEGAPIXELS = 120;
const MAX_SIDE = 32767;
/** The model gets a copy whose long side is within a factor of √2 of this. */
const MODEL_SIDE = 1024;
const QUALITY = 0.92;

/**
 * The photo upright, in sRGB.
 * @param {Blob} photo
 */
export async function decode(photo) {
  const bitmap = await createImageBitmap(photo).catch(async (cause) => {
    throw new BriarPatchError(await whyUnreadable(photo), { cause });
  });
  try {
    const { width, height } = bitmap;
    if (width * height > MAX_MEGAPIXELS * 1e6 || Math.max(width, height) > MAX_SIDE) {
      throw new BriarPatchError(
        `This photo is ${width} × ${height} pixels. ` +
          `The limit is ${MAX_MEGAPIXELS} megapixels, and ${MAX_SIDE} pixels a side.`,
      );
    }
    return drawn(bitmap, width, height);
  } finally {
    bitmap.close();
  }
}

/**
 * Halving averages every pixel in any browser. One long step may skip most of them, and the
 * encoder would then see detail that is not there.
 * @param {OffscreenCanvas} canvas
 * @param {number} resize the short side that the encoder scales photos to
 * @returns {ImageData}
 */
export function shrink(canvas, resize) {
  const { width, height } = canvas;
  if (Math.max(width, height) > MODEL_SIDE * Math.SQRT2 && Math.min(width, height) > 3 * resize) {
    return shrink(drawn(canvas, Math.round(width / 2), Math.round(height / 2)), resize);
  }
  return contextOf(canvas).getImageData(0, 0, width, height);
}

/**
 * PNG and WebP keep their format. The rest become JPEG, or PNG if they have transparency.
 * @param {OffscreenCanvas} canvas
 * @param {string} sourceType
 * @param {ImageData} small the same photo, shrunk
 */
export async function encode(canvas, sourceType, small) {
  const isOpaque = () => small.data.every((value, byte) => byte % 4 < 3 || value === 255);
  const isKept = ["image/jpeg", "image/png", "image/webp"].includes(sourceType);
  const type = isKept ? sourceType : isOpaque() ? "image/jpeg" : "image/png";
  return canvas.convertToBlob({ type, quality: QUALITY }).catch((cause) => {
    throw new BriarPatchError("This browser cannot save a photo this large.", { cause });
  });
}

/** @param {OffscreenCanvas} canvas */
export function contextOf(canvas) {
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new BriarPatchError("This browser cannot hold a photo this large.");
  return context;
}

/**
 * @param {CanvasImageSource} source
 * @param {number} width
 * @param {number} height
 */
function drawn(source, width, height) {
  const canvas = new OffscreenCanvas(width, height);
  contextOf(canvas).drawImage(source, 0, 0, width, height);
  return canvas;
}

/** @param {Blob} photo */
async function whyUnreadable(photo) {
  if (photo.size === 0) return "This file is empty.";
  const start = await photo
    .slice(4, 12)
    .text()
    .catch(() => "");
  return /^ftyp(hei[cx]|mif1)/.test(start)
    ? "This browser cannot read HEIC photos. Save the photo as JPEG first."
    : "This file is damaged, or is not a photo that this browser can read. JPEG, PNG and WebP work.";
}
