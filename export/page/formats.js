// What a file holds, from its bytes.

/** How each kind of file starts. Its name, and so its `type`, may say something else. */
const SIGNATURES = {
  JPEG: /^\xff\xd8\xff/,
  PNG: /^\x89PNG/,
  WebP: /^RIFF....WEBP/s,
  GIF: /^GIF8/,
  AVIF: /^....ftypavi[fs]/s,
  HEIC: /^....ftyp(hei[cx]|mif1)/s,
  TIFF: /^(II\*\0|MM\0\*)/,
  video: /^(....ftyp|\x1aE\xdf\xa3|RIFF....AVI )/s,
  PDF: /^%PDF/,
};
export const WRITTEN = ["JPEG", "PNG", "WebP"];

const [START_OF_SCAN, END_OF_IMAGE] = [0xda, 0xd9];
const END_OF_JPEG = Uint8Array.of(0xff, END_OF_IMAGE);
/** A decoder wants this much past the last bit that it uses. */
const READ_AHEAD = new Uint8Array(8);
const FILLER = Uint8Array.from({ length: 2 ** 16 }, (_, at) => (3 * at) % 255);
const [GIF_FRAME, GIF_EXTENSION, GIF_END] = [0x2c, 0x21, 0x3b];
const ORIENTATION_TAG = 0x0112;

/**
 * @typedef {object} Contents
 * @property {Blob} picture what to decode
 * @property {Blob} [filled] decodes to another picture if, and only if, a part is missing
 * @property {boolean} [isCut] Firefox shows what there is of such a file, and raises no error
 * @property {boolean} [isAnimated]
 * @property {number} [orientation] an EXIF orientation that `picture` no longer holds
 *
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 * @typedef {{ type: string, start: number, end: number, data: Bytes }} Chunk
 */

/** @type {Record<string, (bytes: Bytes, file: Blob) => Contents>} Other data may follow. */
const READERS = {
  // The end marker does not tell: some phones leave it out, and recovery tools add one to half a file.
  JPEG(bytes) {
    const coded = bytes.subarray(0, endOfScans(bytes));
    return {
      picture: new Blob([coded, READ_AHEAD, END_OF_JPEG]),
      filled: new Blob([coded, FILLER, END_OF_JPEG]),
    };
  },
  PNG(bytes, file) {
    const numbers = new DataView(bytes.buffer);
    /** @type {Chunk[]} */
    const chunks = [];
    for (let start = 8, type = ""; start + 8 <= bytes.length && type !== "IEND"; ) {
      const end = start + 12 + numbers.getUint32(start);
      type = asText(bytes.subarray(start + 4, start + 8));
      chunks.push({ type, start, end, data: bytes.subarray(start + 8, end - 4) });
      start = end;
    }
    const [exif, animation, last] = ["eXIf", "acTL", "IEND"].map(among(chunks));
    return {
      picture: exif ? new Blob([file.slice(0, exif.start), file.slice(exif.end)]) : file,
      isCut: !last,
      isAnimated: Boolean(animation),
      orientation: exif && orientationIn(exif.data),
    };
  },
  WebP(bytes, file) {
    const numbers = new DataView(bytes.buffer);
    const length = 8 + numbers.getUint32(4, true);
    /** @type {Chunk[]} */
    const chunks = [];
    for (let start = 12; start + 8 <= Math.min(length, bytes.length); ) {
      const end = start + 8 + numbers.getUint32(start + 4, true);
      const type = asText(bytes.subarray(start, start + 4));
      chunks.push({ type, start, end, data: bytes.subarray(start + 8, end) });
      start = end + (end % 2);
    }
    const [exif, animation] = ["EXIF", "ANIM"].map(among(chunks));
    const renamed = exif && [file.slice(0, exif.start), "JUNK", file.slice(exif.start + 4)];
    return {
      picture: renamed ? new Blob(renamed) : file,
      isCut: length > bytes.length,
      isAnimated: Boolean(animation),
      orientation: exif && orientationIn(exif.data),
    };
  },
  GIF(bytes, file) {
    /** @param {number} flags */
    const palette = (flags) => (flags & 0x80 ? 3 << ((flags & 7) + 1) : 0);
    let [at, frames] = [13 + palette(bytes[10]), 0];
    for (; [GIF_FRAME, GIF_EXTENSION].includes(bytes[at]); at++) {
      if (bytes[at] === GIF_FRAME) frames++;
      at += bytes[at] === GIF_FRAME ? 11 + palette(bytes[at + 9]) : 2;
      while (bytes[at]) at += 1 + bytes[at];
    }
    const isCut = at > bytes.length && bytes.at(-1) !== GIF_END;
    return { picture: file, isCut, isAnimated: frames > 1 };
  },
  AVIF: (bytes, file) => ({ picture: file, isAnimated: asText(bytes.subarray(8, 12)) === "avis" }),
};

/**
 * Browsers differ in whether they turn a PNG or a WebP by its tag, so that is taken from them.
 * @param {Blob} file
 * @returns {Promise<Contents>}
 */
export async function contentsOf(file) {
  const read = READERS[(await kindOf(file)) ?? ""];
  return read ? read(new Uint8Array(await file.arrayBuffer()), file) : { picture: file };
}

/** @param {Blob} file */
export async function kindOf(file) {
  const start = await file
    .slice(0, 12)
    .arrayBuffer()
    .catch(() => new ArrayBuffer(0));
  const text = asText(new Uint8Array(start));
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(text))?.[0];
}

/** @param {Blob} file */
export async function whyUnreadable(file) {
  const kind = await kindOf(file);
  if (file.size === 0) return "This file is empty.";
  if (!kind) return "This is not a photo that this browser can read. JPEG, PNG and WebP work.";
  if (kind === "video" || kind === "PDF") return `This is a ${kind}, and the page takes photos.`;
  return [...WRITTEN, "GIF"].includes(kind)
    ? `This ${kind} file is damaged or cut short, or is too large for this browser.`
    : `This browser cannot read this ${kind} photo. Save it as JPEG first.`;
}

/**
 * Where the coded data of a JPEG's last scan stops.
 * @param {Bytes} bytes
 */
function endOfScans(bytes) {
  // A download that broke off may be followed by the zeros that were reserved for it.
  const length = bytes.findLastIndex(Boolean) + 1;
  let [end, isInScan] = [length, false];
  for (let at = bytes.indexOf(0xff, 2); at >= 0; at = bytes.indexOf(0xff, at)) {
    const marker = bytes[++at];
    // A stuffed zero, a fill byte, or a marker without a length, such as a restart within a scan.
    if (!(marker > 1) || marker === 0xff || (marker >= 0xd0 && marker <= 0xd8)) continue;
    if (isInScan) end = at - 1;
    if (marker === END_OF_IMAGE) return end;
    isInScan = marker === START_OF_SCAN;
    at += 1 + ((bytes[at + 1] << 8) | bytes[at + 2]);
  }
  return isInScan ? length : end;
}

/**
 * A photo whose tag cannot be read is shown as it is stored.
 * @param {Bytes} exif
 */
function orientationIn(exif) {
  const tiff = exif.slice(asText(exif.subarray(0, 4)) === "Exif" ? 6 : 0);
  const [numbers, isLittle] = [new DataView(tiff.buffer), asText(tiff.subarray(0, 2)) === "II"];
  try {
    const directory = numbers.getUint32(4, isLittle);
    for (let entry = 0; entry < numbers.getUint16(directory, isLittle); entry++) {
      const at = directory + 2 + 12 * entry;
      if (numbers.getUint16(at, isLittle) === ORIENTATION_TAG) {
        return numbers.getUint16(at + 8, isLittle);
      }
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

/** @type {(chunks: Chunk[]) => (type: string) => Chunk | undefined} */
const among = (chunks) => (type) => chunks.find((chunk) => chunk.type === type);

/** @param {Uint8Array} bytes */
const asText = (bytes) => String.fromCharCode(...bytes);
