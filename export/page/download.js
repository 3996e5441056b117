// Files from the exported folder: whole, or an error that says why not.

import { DownloadError } from "./errors.js";

/** @typedef {{ name: string, bytes: number }} Asset */

/** A connection that drops without a word would otherwise be waited on for ever. */
const SECONDS_OF_SILENCE = 30;

/** @type {Set<string>} A failure can be cached too, so these addresses are asked for afresh. */
const failed = new Set();
let scriptFailures = 0;

/**
 * JSON that has a `formatVersion`.
 * @param {URL} folder
 * @param {string} name
 */
export const fetchVersioned = (folder, name) =>
  download(new URL(name, folder), async (file) => {
    const content = await new Response(file).json().catch(() => null);
    if (!content?.formatVersion) {
      throw new Error("the server sent something else in its place, such as a sign-in page");
    }
    return content;
  });

/**
 * When one fails, the others are stopped.
 * @param {URL} folder
 * @param {Asset[]} assets
 * @param {(loaded: number, total: number) => void} [onProgress]
 */
export function fetchAll(folder, assets, onProgress) {
  // Content-Length would not do: a server that compresses sends the compressed length, or none.
  const total = assets.reduce((sum, { bytes }) => sum + bytes, 0);
  const others = new AbortController();
  let loaded = 0;
  /** @param {number} bytes */
  const count = (bytes) => others.signal.aborted || onProgress?.((loaded += bytes), total);

  /** @type {(bytes: number) => (file: Blob) => Blob} */
  const ifWhole = (bytes) => (file) => {
    if (file.size !== bytes) throw new Error(`${file.size} bytes arrived, in place of ${bytes}`);
    return file;
  };
  const files = assets.map(({ name, bytes }) =>
    download(new URL(name, folder), ifWhole(bytes), count, others.signal),
  );
  return Promise.all(files).finally(() => others.abort());
}

/**
 * @param {URL} folder
 * @param {string} name
 */
export async function importScript(folder, name) {
  const url = new URL(name, folder);
  // A browser remembers a module that failed, by its address, until the page is reloaded.
  if (scriptFailures) url.search = `attempt=${scriptFailures + 1}`;
  const late = new Error(`it did not arrive in ${SECONDS_OF_SILENCE} seconds`);
  let timer;
  try {
    return await Promise.race([
      import(/* webpackIgnore: true */ /* @vite-ignore */ url.href),
      new Promise((_, giveUp) => (timer = setTimeout(giveUp, 1000 * SECONDS_OF_SILENCE, late))),
    ]);
  } catch (cause) {
    scriptFailures++;
    throw failure(url, cause);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @template T
 * @param {URL} url
 * @param {(file: Blob) => T | Promise<T>} accept throws if the file is not whole
 * @param {(bytes: number) => unknown} [count]
 * @param {AbortSignal} [unwanted]
 */
async function download(url, accept, count, unwanted) {
  const stop = new AbortController();
  unwanted?.addEventListener("abort", () => stop.abort());
  const giveUp = () => stop.abort(new Error(`nothing arrived for ${SECONDS_OF_SILENCE} seconds`));
  let silence = setTimeout(giveUp, 1000 * SECONDS_OF_SILENCE);
  try {
    // Revalidated, so that a new export never meets the cached model of an old one.
    const cache = failed.delete(url.href) ? "reload" : "no-cache";
    const response = await fetch(url, { cache, signal: stop.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    const reader = response.body.getReader();
    const chunks = [];
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      clearTimeout(silence);
      silence = setTimeout(giveUp, 1000 * SECONDS_OF_SILENCE);
      chunks.push(next.value);
      count?.(next.value.length);
    }
    return await accept(new Blob(chunks, { type: response.headers.get("content-type") ?? "" }));
  } catch (cause) {
    failed.add(url.href);
    throw failure(url, stop.signal.reason ?? cause);
  } finally {
    clearTimeout(silence);
  }
}

/**
 * @param {URL} url
 * @param {unknown} cause
 */
function failure(url, cause) {
  const name = url.pathname.split("/").at(-1);
  // The network's failures are all TypeErrors, in words that differ from browser to browser.
  const isOurs = cause instanceof Error && !(cause instanceof TypeError);
  const reason = isOurs ? cause.message : "the connection failed";
  return new DownloadError(`${name} could not be downloaded: ${reason}.`, { cause });
}
