// Numbers that a vendor cannot predict.

/**
 * In [0, 1). 24 bits fit a float32, so no value rounds up to 1.
 * @param {number} count
 */
export const uniform = (count) =>
  Array.from(crypto.getRandomValues(new Uint32Array(count)), (bits) => (bits >>> 8) / 2 ** 24);

/**
 * By the Box–Muller transform.
 * @param {number} count
 */
export const normal = (count) =>
  Array.from({ length: count }, () => {
    const [length, turn] = uniform(2);
    return Math.sqrt(-2 * Math.log(1 - length)) * Math.cos(2 * Math.PI * turn);
  });
