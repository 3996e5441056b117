// briarpatch.d.ts documents this module.
/** @import { Placement, Reading } from "./briarpatch.js" */
/** @import { AffineMap, Manifest, Outputs } from "./model.js" */

import { BriarPatchError, DownloadError } from "./errors.js";
import { loadModel } from "./model.js";
import { paintDisc } from "./paint.js";
import { checkSaved, encode, failedToSave, shrunk, withPhoto } from "./photo.js";
import { placeDiscs } from "./place.js";
import { normal, uniform } from "./random.js";

export { BriarPatchError, DownloadError };

/** @type {typeof import("./briarpatch.js").loadProtector} */
export async function loadProtector({ folder = new URL(".", import.meta.url), ...options } = {}) {
  const base = new URL(
    String(folder).replace(/\/?$/, "/"),
    globalThis.document?.baseURI ?? location.href,
  );
  const { manifest, model, backend, example } = await loadModel(base, options);
  const { encoder, sensitive, notice, resize, discs, leastSide = 0 } = manifest;
  const noNoise = (manifest.noise ?? []).map(() => 0);

  return {
    backend,
    encoder,
    sensitive,
    notice,
    example,

    async protect(photo, { draw = uniform(3), noise = normal(noNoise.length) } = {}) {
      if (draw.length !== 3 || !draw.every((value) => value >= 0 && value < 1)) {
        throw new RangeError("a draw is three numbers in [0, 1)");
      }
      if (noise.length !== noNoise.length || !noise.every(Number.isFinite)) {
        throw new RangeError(`this patch's noise is ${noNoise.length} numbers`);
      }
      const result = await withPhoto(photo, resize, async (canvas, original, notes) => {
        const { width, height } = canvas;
        if (Math.min(width, height) < leastSide) {
          throw new BriarPatchError(
            `This photo is too small for a disc to work: it is ${width} × ${height} pixels, ` +
              `and its short side needs ${leastSide}.`,
          );
        }
        const outputs = await model(original, noise, draw);
        const placements = discs
          ? placeDiscs(discs, canvas, draw)
          : [scaled(placementIn(outputs), original, canvas)];
        for (const [index, placement] of placements.entries()) {
          paintDisc(canvas, outputs[discs?.[index].output ?? "disc"], placement);
        }
        const { file, notes: changes } = await encode(canvas, photo, original);
        const before = reading(manifest, outputs);
        return { file, width, height, original, placements, before, notes: [...notes, ...changes] };
      });

      // A browser that has run out of memory can save a blank file and report success.
      const { file, original, placements } = result;
      const painted = placements.map((placement) => scaled(placement, result, original));
      checkSaved(await shrunk(file, resize).catch(failedToSave), original, painted);
      return { ...result, placement: placements[0] };
    },

    read: (photo) =>
      withPhoto(photo, resize, async (_, small) => reading(manifest, await model(small, noNoise))),
  };
}

/** @param {Outputs} outputs */
function placementIn({ placement: [x, y, radius, angle] }) {
  return { x, y, radius, angle, stretch: 1 };
}

/** @typedef {{ width: number, height: number }} Size */

/** @type {(placement: Placement, from: Size, to: Size) => Placement} */
function scaled({ x, y, radius, angle, stretch }, from, to) {
  const [across, down] = [to.width / from.width, to.height / from.height];
  return {
    x: x * across,
    y: y * down,
    radius: radius * down,
    angle,
    stretch: (stretch * across) / down,
  };
}

/**
 * @param {Manifest} manifest
 * @param {Outputs} outputs
 * @returns {Reading}
 */
function reading({ scoreNames, groups, tasks, familiarity }, { scores, features }) {
  /** @type {(names: string[], values: ArrayLike<number>) => Record<string, number>} */
  const named = (names, values) => Object.fromEntries(names.map((name, i) => [name, values[i]]));

  const rivals = apply(groups, scores);
  const softmax = rivals.map((own) => 1 / rivals.reduce((sum, z) => sum + Math.exp(z - own), 0));
  const sigmoid = apply(tasks, scores).map((z) => 1 / (1 + Math.exp(-z)));
  return {
    scores: named(scoreNames, scores),
    groups: named(groups.names, softmax),
    tasks: named(tasks.names, sigmoid),
    unfamiliar: familiarity ? Math.max(...apply(familiarity, direction(features))) < 0 : false,
  };
}

/** @type {(map: AffineMap, values: ArrayLike<number>) => number[]} */
const apply = ({ weight, bias }, values) =>
  weight.map((row, i) => row.reduce((sum, w, k) => sum + w * values[k], bias[i]));

/** @param {Float32Array} values */
function direction(values) {
  const length = Math.hypot(...values) || 1;
  return values.map((value) => value / length);
}
