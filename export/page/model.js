// The exported model on ONNX Runtime: fetched, started, and tested before it is trusted.
/** @import { Backend, LoadOptions } from "./briarpatch.js" */

/**
 * @typedef {{ name: string, bytes: number }} Asset
 * @typedef {{ names: string[], weight: number[][], bias: number[] }} Vendor
 * @typedef {Record<"scores" | "disc" | "placement", Float32Array>} Outputs
 * @typedef {(image: ImageData, draw: readonly number[]) => Promise<Outputs>} Model
 *
 * @typedef {object} Manifest patch.json, which export/web.py writes
 * @property {number} formatVersion
 * @property {string} encoder
 * @property {string} sensitive
 * @property {string} notice
 * @property {number} resize
 * @property {string[]} scoreNames
 * @property {Vendor} groups
 * @property {Vendor} tasks
 * @property {Asset} model
 * @property {Asset} example
 * @property {Record<Backend, { script: string, binary: Asset }>} runtimes
 * @property {number[]} draw
 * @property {{ output: keyof Outputs, values: number[], tolerance: number }[]} answers
 *   for the example and that draw; a tolerance bounds the root mean square error
 */

import { BriarPatchError } from "./errors.js";
import { decode, shrink } from "./photo.js";

const FORMAT_VERSION = 1;
const MANIFEST = "patch.json";

/**
 * @param {URL} folder
 * @param {LoadOptions} options
 */
export async function loadModel(folder, { backend: wanted, onProgress }) {
  const manifest = await fetchManifest(folder);
  /** @type {Backend[]} */
  const backends = wanted ? [wanted] : (await hasGpu()) ? ["webgpu", "wasm"] : ["wasm"];
  const { script, binary } = manifest.runtimes[backends[0]]; // the WebGPU build runs WASM too

  /** @type {[typeof import("onnxruntime-common"), Blob[]]} */
  const [ort, [onnx, wasm, example]] = await Promise.all([
    import(/* webpackIgnore: true */ /* @vite-ignore */ new URL(script, folder).href).catch(
      failedToFetch(script),
    ),
    fetchAll(folder, [manifest.model, binary, manifest.example], (...bytes) =>
      onProgress?.(...bytes),
    ),
  ]).finally(() => (onProgress = undefined)); // after a failure, the other downloads go on
  ort.env.wasm.wasmBinary = await wasm.arrayBuffer();
  ort.env.wasm.numThreads = 1; // more would need headers that a static server does not send
  const image = shrink(await decode(example), manifest.resize);

  let cause;
  for (const backend of backends) {
    try {
      const model = await start(ort, await onnx.arrayBuffer(), backend);
      compare(await model(image, manifest.draw), manifest.answers);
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

  return async ({ data, width, height }, draw) => {
    const rgb = new Uint8Array(3 * width * height);
    for (let from = 0, to = 0; to < rgb.length; from += 4, to += 3) {
      rgb[to] = data[from];
      rgb[to + 1] = data[from + 1];
      rgb[to + 2] = data[from + 2];
    }
    const inputs = {
      image: new Tensor("uint8", rgb, [1, height, width, 3]),
      draw: new Tensor("float32", draw, [1, 3]),
    };
    const running = idle.then(() => session.run(inputs));
    idle = Promise.allSettled([running]);
    const { scores, disc, placement } = await running;
    return /** @type {Outputs} */ ({
      scores: scores.data,
      disc: disc.data,
      placement: placement.data,
    });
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
  const manifest = await request(folder, MANIFEST)
    .then((response) => response.json())
    .catch(failedToFetch(MANIFEST));
  if (manifest.formatVersion !== FORMAT_VERSION) {
    throw new BriarPatchError(
      `${MANIFEST} is from another release of BriarPatch than this module.`,
    );
  }
  return manifest;
}

/**
 * @param {URL} folder
 * @param {Asset[]} assets
 * @param {(loaded: number, total: number) => void} onProgress
 */
function fetchAll(folder, assets, onProgress) {
  // Content-Length would not do: a server that compresses sends the compressed length, or none.
  const total = assets.reduce((sum, { bytes }) => sum + bytes, 0);
  let loaded = 0;
  /** @param {Response} response */
  const counted = (response) => {
    const counter = new TransformStream({
      transform(chunk, stream) {
        loaded += chunk.length;
        onProgress(loaded, total);
        stream.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(counter), response).blob();
  };
  return Promise.all(
    assets.map(({ name }) => request(folder, name).then(counted).catch(failedToFetch(name))),
  );
}

/**
 * @param {URL} folder
 * @param {string} name
 */
async function request(folder, name) {
  // Revalidated, so that a new export never meets the cached model of an old one.
  const response = await fetch(new URL(name, folder), { cache: "no-cache" });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

/** @type {(name: string) => (cause: Error) => never} */
const failedToFetch = (name) => (cause) => {
  throw new BriarPatchError(`${name} could not be downloaded: ${cause.message}.`, { cause });
};
