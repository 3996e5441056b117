// A photo between its file and a canvas. A canvas holds pixels only, so metadata stays behind.
/** @import { Placement } from "./briarpatch.js" */

import { contextOf, drawn, NOISE, release } from "./canvas.js";
import { BriarPatchError } from "./errors.js";
import { contentsOf, kindOf, whyUnreadable, WRITTEN } from "./formats.js";

const MAX_MEGAPIXELS = 120;
const MAX_SIDE = 32767;
/** The model gets a copy whose long side is within a factor of √2 of this. */
const MODEL_SIDE = 1024;
const QUALITY = 0.92;
/** Of 255, between the mean colours of a tile before and after saving. */
const MOST_CHANGE = 24;
const TILES = 4;

/**
 * Lends `use` the photo upright and in sRGB, with a copy that is shrunk for the model.
 * @template T
 * @param {Blob} photo
 * @param {number} resize the short side that the encoder scales photos to
 * @param {(canvas: OffscreenCanvas, small: ImageData, notes: string[]) => T | Promise<T>} use
 */
export async function withPhoto(photo, resize, use) {
  const { picture, filled, isCut, isAnimated, orientation } = await contentsOf(photo);
  const damaged = async () => new BriarPatchError(await whyUnreadable(photo));
  if (isCut) throw await damaged();
  const other = filled && (await shrunk(filled, resize));
  const canvas = await decode(picture, orientation);
  try {
    const small = shrink(canvas, resize);
    // Where drawing failed, the canvas is still clear.
    if (other && !(isOpaque(small) && areAlike(small, other))) throw await damaged();
    const notes = isAnimated ? ["Only the first frame of the animation was kept."] : [];
    return await use(canvas, small, notes);
  } finally {
    release(canvas);
  }
}

/**
 * The copy for the model, of a file that is known to be whole and upright.
 * @param {Blob} photo
 * @param {number} resize
 */
export async function shrunk(photo, resize) {
  const canvas = await decode(photo);
  try {
    return shrink(canvas, resize);
  } finally {
    release(canvas);
  }
}

/**
 * JPEG, PNG and WebP keep their format if this browser can write it. The rest become JPEG, or PNG
 * if they have transparency.
 * @param {OffscreenCanvas} canvas
 * @param {Blob} original
 * @param {ImageData} small the same photo, shrunk
 */
export async function encode(canvas, original, small) {
  const kind = (await kindOf(original)) ?? "";
  const isWritten = WRITTEN.includes(kind);
  const format = isWritten && (await canWrite(kind)) ? kind : isOpaque(small) ? "JPEG" : "PNG";
  const options = { type: mediaType(format), quality: QUALITY };
  const file = await canvas.convertToBlob(options).catch(failedToSave);
  if (file.type !== options.type || (await kindOf(file)) !== format) failedToSave();

  const why = isWritten ? `This browser cannot write ${kind}` : "This page cannot write its format";
  return { file, notes: format === kind ? [] : [`${why}, so the photo was saved as ${format}.`] };
}

/**
 * Throws unless `saved` shows the same picture as `original` wherever no disc is.
 * @param {ImageData} saved
 * @param {ImageData} original
 * @param {Placement[]} discs in their pixels
 */
export function checkSaved(saved, original, discs) {
  const { width, height } = original;
  if (saved.width !== width || saved.height !== height) failedToSave();
  const changes = new Float64Array(4 * TILES * TILES);
  for (let row = 0, byte = 0; row < height; row++) {
    const tiles = TILES * Math.floor((TILES * row) / height);
    const near = discs.filter(({ y, radius }) => Math.abs(row - y) < radius + 2);
    for (let column = 0; column < width; column++, byte += 4) {
      if (near.some((disc) => Math.abs(column - disc.x) < disc.radius * disc.stretch + 2)) continue;
      const tile = 4 * (tiles + Math.floor((TILES * column) / width));
      // The colour of a clear pixel means nothing, and is not kept.
      for (let channel = original.data[byte + 3] < 128 ? 3 : 0; channel < 4; channel++) {
        changes[tile + channel] += saved.data[byte + channel] - original.data[byte + channel];
      }
    }
  }
  const most = MOST_CHANGE * Math.ceil(width / TILES) * Math.ceil(height / TILES);
  if (changes.some((change) => Math.abs(change) > most)) failedToSave();
}

/** @type {(cause?: unknown) => never} */
export const failedToSave = (cause) => {
  throw new BriarPatchError(
    "This browser could not save the photo. It may be too large for this device.",
    { cause },
  );
};

/**
 * @param {Blob} photo
 * @param {number} [orientation]
 */
async function decode(photo, orientation) {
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
    return drawn(bitmap, width, height, orientation);
  } finally {
    bitmap.close();
  }
}

/**
 * Halving averages every pixel in any browser. One long step may skip most of them, and the
 * encoder would then see detail that is not there.
 * @param {OffscreenCanvas} canvas
 * @param {number} resize
 * @returns {ImageData}
 */
function shrink(canvas, resize) {
  const { width, height } = canvas;
  const [short, long] = [Math.min(width, height), Math.max(width, height)];
  if (long <= MODEL_SIDE * Math.SQRT2 || short <= 3 * resize) {
    return contextOf(canvas).getImageData(0, 0, width, height);
  }
  // The encoder rounds the long side down. The half must round to the same number, or the model
  // would see a view that is a pixel off.
  const shorter = Math.round(short / 2);
  const longer = Math.ceil((Math.floor((long * resize) / short) * shorter) / resize);
  const half = width < height ? drawn(canvas, shorter, longer) : drawn(canvas, longer, shorter);
  try {
    return shrink(half, resize);
  } finally {
    release(half);
  }
}

/** @type {(one: ImageData, other: ImageData) => boolean} */
const areAlike = (one, other) =>
  one.data.every((level, at) => Math.abs(level - other.data[at]) <= NOISE);

/** @param {ImageData} image */
function isOpaque({ data }) {
  for (let alpha = 3; alpha < data.length; alpha += 4) if (data[alpha] < 254) return false;
  return true;
}

/** @param {string} format */
const mediaType = (format) => `image/${format.toLowerCase()}`;

/**
 * Asked for a format that it lacks, as Safari lacks WebP, a browser writes PNG without a word.
 * @param {string} format
 */
async function canWrite(format) {
  const [canvas, type] = [new OffscreenCanvas(1, 1), mediaType(format)];
  contextOf(canvas);
  return (await canvas.convertToBlob({ type }).catch(() => null))?.type === type;
}
