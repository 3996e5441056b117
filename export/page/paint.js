// The geometry of csrc/geometry.h, on a canvas.
/** @import { Placement } from "./briarpatch.js" */

import { contextOf } from "./canvas.js";

/**
 * @param {OffscreenCanvas} canvas
 * @param {Float32Array} disc 3×P×P, planar RGB in [0, 1]
 * @param {Placement} placement
 */
export function paintDisc(canvas, disc, { x, y, radius, angle, stretch }) {
  const size = Math.sqrt(disc.length / 3);
  const last = size - 1;
  const reach = radius + 0.5;
  const cos = (Math.cos(angle) * size) / 2 / radius;
  const sin = (Math.sin(angle) * size) / 2 / radius;

  const [left, top] = [Math.floor(x - reach * stretch), Math.floor(y - reach)];
  const [columns, rows] = [Math.ceil(2 * reach * stretch) + 1, Math.ceil(2 * reach) + 1];
  const context = contextOf(canvas);
  const box = context.getImageData(left, top, columns, rows);
  const pixels = box.data;

  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const across = (left + column + 0.5 - x) / stretch;
      const down = top + row + 0.5 - y;
      const coverage = Math.min(reach - Math.sqrt(across * across + down * down), 1);
      if (coverage <= 0) continue;

      const u = Math.min(Math.max(across * cos + down * sin + last / 2, 0), last);
      const v = Math.min(Math.max(down * cos - across * sin + last / 2, 0), last);
      const right = u - Math.floor(u);
      const below = v - Math.floor(v);
      const nextColumn = right > 0 ? 1 : 0;
      const nextRow = below > 0 ? size : 0;

      let texel = Math.floor(v) * size + Math.floor(u);
      let byte = 4 * (row * columns + column);
      for (let channel = 0; channel < 3; channel++, byte++, texel += size * size) {
        const upper = mix(disc[texel], disc[texel + nextColumn], right);
        const lower = mix(disc[texel + nextRow], disc[texel + nextRow + nextColumn], right);
        pixels[byte] = mix(pixels[byte], 255 * mix(upper, lower, below), coverage);
      }
      pixels[byte] = mix(pixels[byte], 255, coverage);
    }
  }
  context.putImageData(box, left, top);
}

/** @type {(from: number, to: number, share: number) => number} */
const mix = (from, to, share) => from + (to - from) * share;
