// briarpatch.d.ts documents this module.
/** @import { Reading } from "./briarpatch.js" */
/** @import { Manifest } from "./model.js" */

import { BriarPatchError } from "./errors.js";
import { loadModel } from "./model.js";
import { paintDisc } from "./paint.js";
import { decode, encode, shrink } from "./photo.js";

export { BriarPatchError };

/** @type {typeof import("./briarpatch.js").loadProtector} */
export async function loadProtector({ folder = new URL(".", import.meta.url), ...options } = {}) {
  const base = new URL(
    String(folder).replace(/\/?$/, "/"),
    globalThis.document?.baseURI ?? location.href,
  );
  const { manifest, model, backend, example } = await loadModel(base, options);
  const { encoder, sensitive, notice, resize } = manifest;

  return {
    backend,
    encoder,
    sensitive,
    notice,
    example,

    async protect(photo, { draw = randomDraw() } = {}) {
      if (draw.length !== 3 || !draw.every((value) => value >= 0 && value < 1)) {
        throw new RangeError("a draw is three numbers in [0, 1)");
      }
      const canvas = await decode(photo);
      const { width, height } = canvas;
      const small = shrink(canvas, resize);
      const {
        scores,
        disc,
        placement: [x, y, radius, angle],
      } = await model(small, draw);

      const [across, down] = [width / small.width, height / small.height];
      const placement = {
        x: x * across,
        y: y * down,
        radius: radius * Math.min(across, down),
        angle,
      };
      paintDisc(canvas, disc, placement);
      const file = await encode(canvas, photo.type, small);
      return { file, width, height, placement, before: reading(manifest, scores) };
    },

    async read(photo) {
      const { scores } = await model(shrink(await decode(photo), resize), [0, 0, 0]);
      return reading(manifest, scores);
    },
  };
}

function randomDraw() {
  // 24 bits fit a float32, so no value rounds up to 1.
  const [across, down, angle] = Array.from(
    crypto.getRandomValues(new Uint32Array(3)),
    (bits) => (bits >>> 8) / 2 ** 24,
  );
  return /** @type {const} */ ([across, down, angle]);
}

/**
 * @param {Manifest} manifest
 * @param {Float32Array} scores
 * @returns {Reading}
 */
function reading({ scoreNames, groups, tasks }, scores) {
  /** @param {Manifest["groups"]} vendor */
  const logits = ({ weight, bias }) =>
    weight.map((row, i) => row.reduce((sum, w, k) => sum + w * scores[k], bias[i]));
  /** @type {(names: string[], values: ArrayLike<number>) => Record<string, number>} */
  const named = (names, values) => Object.fromEntries(names.map((name, i) => [name, values[i]]));

  const rivals = logits(groups);
  const softmax = rivals.map((own) => 1 / rivals.reduce((sum, z) => sum + Math.exp(z - own), 0));
  const sigmoid = logits(tasks).map((z) => 1 / (1 + Math.exp(-z)));
  return {
    scores: named(scoreNames, scores),
    groups: named(groups.names, softmax),
    tasks: named(tasks.names, sigmoid),
  };
}
