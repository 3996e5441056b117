// The exported model on ONNX Runtime: fetched, started, and tested before it is trusted.
/** @import { Backend, LoadOptions } from "./briarpatch.js" */
/** @import { Asset } from "./download.js" */
/** @import { Geometry } from "./place.js" */

/**
 * @typedef {{ weight: number[][], bias: number[] }} AffineMap
 * @typedef {AffineMap & { names: string[] }} Vendor
 * @typedef {Record<string, Float32Array>} Outputs `scores` and `disc`, then `scores_1` and so on
 *   for further patches, and `features` if the manifest has a `familiarity`
 * @typedef {readonly number[]} Numbers
 * @typedef {(image: ImageData, noise: Numbers, draw?: Numbers) => Promise<Outputs>} Model
 *
 * @typedef {object} Manifest patch.json, which export/web/site.py writes
 * @property {number} formatVersion
 * @property {string} encoder
 * @property {string} sensitive
 * @property {string} notice
 * @property {number} resize
 * @property {string[]} scoreNames
 * @property {Vendor} groups
 * @property {Vendor} tasks
 * @property {AffineMap | null} [familiarity] as in core/protecting/familiarity.py
 * @property {Asset} model
 * @property {Asset} example
 * @property {Partial<Record<Backend, { script: string, binary: Asset }>>} runtimes
 * @property {(Geometry & { output: string })[]} [discs] Before version 3 there was one, which the
 *   model placed: it took a `draw`, and gave a `placement`
 * @property {number} [leastSide] of a photo on which every disc can work
 * @property {number[]} [draw]
 * @property {number[]} [noise] as many numbers as the model takes
 * @property {{ output: string, values: number[], tolerance: number }[]} answers
 *   for the example, that draw and that noise; a tolerance bounds the root mean square error
 */

import { fetchAll, fetchVersioned, importScript } from "./download.js";
import { BriarPatchError } from "./errors.js";
import { shrunk } from "./photo.js";

const FORMAT_VERSIONS = [1, 2, 3];
const MANIFEST = "patch.json";

/**
 * @param {URL} folder
 * @param {LoadOptions} options
 */
export async function loadModel(folder, { backend: wanted, onProgress }) {
  if (!globalThis.OffscreenCanvas || !globalThis.WebAssembly) {
    throw new BriarPatchError("This browser lacks WebAssembly or OffscreenCanvas. Update it.");
  }
  const manifest = await fetchManifest(folder);
  const isGpuFirst = !wanted && manifest.runtimes.webgpu && (await hasGpu());
  /** @type {Backend[]} */
  const backends = isGpuFirst ? ["webgpu", "wasm"] : [wanted ?? "wasm"];
  const runtime = manifest.runtimes[backends[0]]; // the WebGPU build runs WASM too
  if (!runtime) throw new BriarPatchError(`This patch's model does not run on ${wanted}.`);

  /** @type {typeof import("onnxruntime-common")} */
  const ort = await importScript(folder, runtime.script);
  const assets = [manifest.model, runtime.binary, manifest.example];
  const [onnx, wasm, example] = await fetchAll(folder, assets, onProgress);
  ort.env.wasm.wasmBinary = await wasm.arrayBuffer();
  ort.env.wasm.numThreads = 1; // more would need headers that a static server does not send
  const image = await shrunk(example, manifest.resize);

  let cause;
  for (const backend of backends) {
    try {
      const model = await start(ort, await onnx.arrayBuffer(), backend);
      compare(await model(image, manifest.noise ?? [], manifest.draw), manifest.answers);
      return { manifest, model, backend, example };
    } catch (error) {
      cause = error;
    }
  }
  const reason = cause instanceof Error ? cause.message : cause;
  throw new BriarPatchError(`The model does not work in this browser: ${reason}`, { cause });
}

/** ONNX Runtime waits for ever on an adapter that gives no device, so one is asked for here. */
async function hasGpu() {
  const adapter = await /** @type {any} */ (navigator).gpu?.requestAdapter().catch(() => null);
  if (!adapter || adapter.info?.isFallbackAdapter) return false;
  const device = await adapter.requestDevice().catch(() => null);
  device?.destroy();
  return Boolean(device);
}

/**
 * @param {typeof import("onnxruntime-common")} ort
 * @param {ArrayBuffer} onnx
 * @param {Backend} backend
 * @returns {Promise<Model>}
 */
async function start({ InferenceSession, Tensor }, onnx, backend) {
  const session = await InferenceSession.create(onnx, {
    executionProviders: [backend],
    logSeverityLevel: 3,
  });
  /** @type {Promise<unknown>} A session takes one call at a time. */
  let idle = Promise.resolve();

  return async ({ data, width, height }, noise, draw = [0, 0, 0]) => {
    const rgb = new Uint8Array(3 * width * height);
    for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
      rgb[to] = data[from];
      rgb[to + 1] = data[from + 1];
      rgb[to + 2] = data[from + 2];
    }
    const inputs = {
      image: new Tensor("uint8", rgb, [1, height, width, 3]),
      ...(session.inputNames.includes("draw") && { draw: new Tensor("float32", draw, [1, 3]) }),
      ...(noise.length > 0 && { noise: new Tensor("float32", noise, [1, noise.length]) }),
    };
    const running = idle.then(() => session.run(inputs));
    idle = Promise.allSettled([running]);
    const outputs = Object.entries(await running).map(([name, tensor]) => [name, tensor.data]);
    return Object.fromEntries(outputs);
  };
}

/**
 * Some GPUs and processors get int8 sums wrong, and the disc would look no different.
 * @param {Outputs} outputs
 * @param {Manifest["answers"]} answers
 */
function compare(outputs, answers) {
  for (const { output, values, tolerance } of answers) {
    const squares = values.reduce((sum, value, i) => sum + (outputs[output][i] - value) ** 2, 0);
    if (!(Math.sqrt(squares / values.length) <= tolerance)) {
      throw new Error(`it gives the wrong ${output} for a known photo.`);
    }
  }
}

/**
 * @param {URL} folder
 * @returns {Promise<Manifest>}
 */
async function fetchManifest(folder) {
  const manifest = await fetchVersioned(folder, MANIFEST);
  if (!FORMAT_VERSIONS.includes(manifest.formatVersion)) {
    throw new BriarPatchError(
      `${MANIFEST} is from a later release of BriarPatch than this module.`,
    );
  }
  return manifest;
}
