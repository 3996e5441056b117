/** Protects photos in a browser or a worker, with the files of `briarpatch export --format web`. */

export type Backend = "webgpu" | "wasm";

export interface LoadOptions {
  /** Where the exported folder is served. By default, where this module is. */
  folder?: string | URL;
  /** By default WebGPU if it gives the right answers for a known photo, else WASM. */
  backend?: Backend;
  /** Called with the bytes downloaded so far, and the bytes to download in all. */
  onProgress?: (loaded: number, total: number) => void;
}

export interface ProtectOptions {
  /** Uniform in [0, 1): position across, position down, angle, of the first disc. Random by default. */
  draw?: readonly [number, number, number];
  /**
   * The standard normal numbers that a carrier patch mixes into its disc. Random by default, which
   * they must be for the disc to do its work: pass them only to repeat a result in a test.
   */
  noise?: readonly number[];
}

/** In pixels of the upright photo; the angle is in radians, clockwise. */
export interface Placement {
  x: number;
  y: number;
  radius: number;
  angle: number;
  /** The disc is turned, and then widened by this: its half-height is `radius`. */
  stretch: number;
}

/**
 * The scores that the first patch's disc is made from, and what a linear vendor who was fitted on
 * clean photos makes of them. They come from an int8 model, so `briarpatch check` gives others.
 * A carrier's model does not hold the vendor's encoder, and its `groups` and `tasks` are empty.
 */
export interface Reading {
  scores: Record<string, number>;
  /** The vendor's chance for each group. */
  groups: Record<string, number>;
  /** The vendor's chance of yes for each task. */
  tasks: Record<string, number>;
  /** The photo is unlike the training photos, so the guess means little. False if not known. */
  unfamiliar: boolean;
}

export interface Protected {
  /** At full resolution, upright, without the original's metadata. See `file.type`. */
  file: Blob;
  width: number;
  height: number;
  /** The photo without a disc, upright and shrunk, to show beside it. */
  original: ImageData;
  /** Of each patch's disc. */
  placements: Placement[];
  /** The first of those. */
  placement: Placement;
  before: Reading;
  /** Sentences for the user, such as that the file's format had to change. */
  notes: string[];
}

export interface Protector {
  readonly backend: Backend;
  /** The encoder that the first patch is for. */
  readonly encoder: string;
  /** The attribute that the patch was trained to keep out of the scores. */
  readonly sensitive: string;
  /** What everybody who uses this patch must be told. */
  readonly notice: string;
  /** A public-domain portrait to try things on. */
  readonly example: Blob;
  /** Paints each disc on a copy of the photo, or throws if one could not work. Makes no request. */
  protect(photo: Blob, options?: ProtectOptions): Promise<Protected>;
  /** What the encoder makes of a photo as it is. Makes no request. */
  read(photo: Blob): Promise<Reading>;
}

/** A failure that a user can cause and mend. Its message can be shown as it is. */
export class BriarPatchError extends Error {}

/** A file did not arrive whole. Calling `loadProtector` again may succeed. */
export class DownloadError extends BriarPatchError {}

/** Downloads the model and ONNX Runtime, and tests them on a known photo. */
export function loadProtector(options?: LoadOptions): Promise<Protector>;
