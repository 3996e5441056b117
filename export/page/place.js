// `Card.region` and `Positions.placements`, and a corner of its own for each of several discs.
/** @import { Placement } from "./briarpatch.js" */

/**
 * @typedef {object} Geometry
 * @property {number} size
 * @property {number} resize
 * @property {boolean} squash
 * @property {"between" | "down" | "even"} margin how an odd number of spare pixels is shared
 * @property {{ area: number, reach: number, turn: number, inset: number }} positions
 */

import { BriarPatchError } from "./errors.js";
import { uniform } from "./random.js";

const DRAWS_TO_TRY = 4096;
const SOFT_EDGE = 1;

/**
 * @param {Geometry[]} discs
 * @param {{ width: number, height: number }} photo
 * @param {readonly number[]} [firstDraw]
 */
export function placeDiscs(discs, photo, firstDraw) {
  for (let tries = 0; tries < DRAWS_TO_TRY; tries++) {
    const draws = discs.map((_, index) => (index === 0 && firstDraw) || uniform(3));
    const corners = new Set(draws.map(([across, down]) => `${across < 0.5} ${down < 0.5}`));
    const placements = discs.map((disc, index) => place(disc, photo, draws[index]));
    const areApart = placements.every((one, index) =>
      placements.slice(0, index).every((other) => !mayTouch(one, other)),
    );
    if (corners.size === discs.length && areApart) return placements;
  }
  throw new BriarPatchError(`This photo has no room for ${discs.length} discs.`);
}

/**
 * @param {Geometry} geometry
 * @param {{ width: number, height: number }} photo
 * @param {readonly number[]} draw
 * @returns {Placement}
 */
function place(geometry, { width, height }, [across, down, turn]) {
  const { area, reach, inset } = geometry.positions;
  const share = Math.sqrt(area / Math.PI);
  const nearest = inset + share;
  /** @type {(draw: number, span: { start: number, length: number }) => number} */
  const centre = (draw, { start, length }) => {
    const travelled = 2 * reach * draw + (draw < 0.5 ? 0 : 1 - 2 * reach);
    return start + (nearest + travelled * (1 - 2 * nearest)) * length;
  };
  const [columns, rows] = [width, height].map((side) =>
    span(geometry, side, Math.min(width, height)),
  );
  return {
    x: centre(across, columns),
    y: centre(down, rows),
    radius: share * rows.length,
    angle: (2 * turn - 1) * geometry.positions.turn,
    stretch: columns.length / rows.length,
  };
}

/**
 * The region along one side of the photo.
 * @param {Geometry} geometry
 * @param {number} side
 * @param {number} shorter
 */
function span({ size, resize, squash, margin }, side, shorter) {
  const halves = Math.floor((2 * resize * side) / (squash ? side : shorter));
  if (margin === "between") {
    const length = (2 * size * side) / halves;
    return { start: (side - length) / 2, length };
  }
  const scaled = halves >> 1;
  const spare = scaled - size;
  const before = (margin === "even" ? spare + ((spare >> 1) % 2) : spare) >> 1;
  return { start: (before * side) / scaled, length: (size * side) / scaled };
}

/** @type {(one: Placement, other: Placement) => boolean} Their bounding boxes do. */
const mayTouch = (one, other) =>
  Math.abs(one.y - other.y) < one.radius + other.radius + 2 * SOFT_EDGE &&
  Math.abs(one.x - other.x) <
    (one.radius + SOFT_EDGE) * one.stretch + (other.radius + SOFT_EDGE) * other.stretch;
