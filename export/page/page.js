// The page: takes photos in, and shows what briarpatch.js makes of them.
/** @import { Protector } from "./briarpatch.js" */

import { DownloadError, loadProtector } from "./briarpatch.js";

const BACKENDS = { webgpu: "WebGPU", wasm: "WebAssembly" };
/** @type {Record<string, string>} */
const SUFFIXES = { "image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp" };

const picker = find("#picker", HTMLInputElement);
const progress = find("#progress", HTMLProgressElement);
const status = find("#status", HTMLElement);
const choose = find("#choose", HTMLButtonElement);
const example = find("#example", HTMLButtonElement);
const retry = find("#retry", HTMLButtonElement);
const results = find("#results", HTMLElement);

choose.disabled = example.disabled = false;
const loading = load();
/** Photos take turns, so that only one is in memory at full size. */
let queue = loading.then(
  () => {},
  () => void (choose.disabled = example.disabled = true),
);

choose.onclick = () => picker.click();
picker.onchange = () => {
  add(picker.files);
  picker.value = ""; // so that the same photo can be chosen again
};
example.onclick = async () => {
  const protector = await loading.catch(() => null);
  const type = "image/jpeg";
  if (protector) add([new File([protector.example], "example.jpg", { type })]);
};
document.addEventListener("paste", (event) => add(event.clipboardData?.files));
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") add(event.dataTransfer?.files);
  });
}

/**
 * After a download fails this waits for the visitor to try again, and so do their photos.
 * @returns {Promise<Protector>}
 */
async function load() {
  retry.hidden = true;
  progress.hidden = false;
  progress.removeAttribute("value");
  say(status, "Loading the model…");
  try {
    const protector = await loadProtector({ onProgress }).finally(() => (progress.hidden = true));
    say(status, `Ready. The model runs on this device, with ${BACKENDS[protector.backend]}.`);
    return protector;
  } catch (error) {
    fail(status, error);
    if (!(error instanceof DownloadError)) throw error;
  }
  retry.hidden = false;
  retry.scrollIntoView({ block: "nearest" });
  await new Promise((pressed) => (retry.onclick = pressed));
  choose.focus({ preventScroll: true });
  return load();
}

/** @type {(loaded: number, total: number) => void} */
function onProgress(loaded, total) {
  progress.value = loaded / total;
  // A running count here would keep a screen reader talking.
  const message = loaded < total ? `Loading the model, ${fileSize(total)}…` : "Testing the model…";
  if (status.textContent !== message) say(status, message);
}

/** @param {Iterable<File> | null | undefined} files */
function add(files) {
  const cards = [...(files ?? [])].map((photo) => {
    const template = find("#result", HTMLTemplateElement).content;
    const card = find("article", HTMLElement, document.importNode(template, true));
    find("h2", HTMLElement, card).textContent = photo.name;
    find("button", HTMLElement, card).onclick = () => remove(card);
    queue = queue.then(() => (card.isConnected ? protect(photo, card) : undefined));
    return card;
  });
  results.prepend(...cards);
  if (cards.length > 1) queue = queue.then(() => summarise(cards));
}

/** @param {HTMLElement} card */
function remove(card) {
  URL.revokeObjectURL(find("img", HTMLImageElement, card).src);
  card.remove();
  choose.focus({ preventScroll: true });
}

/**
 * @param {File} photo
 * @param {HTMLElement} card
 */
async function protect(photo, card) {
  const detail = find(".detail", HTMLElement, card);
  try {
    const protector = await loading;
    say(detail, "Painting the disc…");
    const { file, width, height, original, notes } = await protector.protect(photo);
    if (!card.isConnected) return;

    const before = find("canvas", HTMLCanvasElement, card);
    [before.width, before.height] = [original.width, original.height];
    before.getContext("2d")?.putImageData(original, 0, 0);
    const link = find("a", HTMLAnchorElement, card);
    find("img", HTMLImageElement, card).src = link.href = URL.createObjectURL(file);
    link.download = `${photo.name.replace(/\.[^.]*$/, "")}-protected${SUFFIXES[file.type]}`;
    link.ariaLabel = `Download ${link.download}`;
    say(detail, [`${width} × ${height} pixels, ${fileSize(file.size)}.`, ...notes].join(" "));
    link.hidden = find(".comparison", HTMLElement, card).hidden = false;
    say(status, `${photo.name} has its disc.`);
  } catch (error) {
    fail(detail, error);
    if (!choose.disabled) say(status, `${photo.name} has no disc.`);
  } finally {
    card.ariaBusy = "false";
    if (results.firstElementChild === card) card.scrollIntoView({ block: "nearest" });
  }
}

/** @param {HTMLElement[]} cards that were added together */
function summarise(cards) {
  const kept = cards.filter((card) => card.isConnected);
  const failed = kept.filter((card) => card.querySelector(".failure")).length;
  if (kept.length < 2 || choose.disabled) return;
  const done = `Photos with a disc: ${kept.length - failed} of ${kept.length}.`;
  say(status, failed ? `${done} The others say below why they have none.` : done);
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function say(element, text) {
  element.textContent = text;
  element.classList.remove("failure");
}

/**
 * @param {HTMLElement} element
 * @param {unknown} error
 */
function fail(element, error) {
  element.textContent = error instanceof Error ? error.message : String(error);
  element.classList.add("failure");
}

/** @param {number} bytes */
function fileSize(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * @template T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 */
function find(selector, type, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof type)) throw new TypeError(`the page has no ${selector}`);
  return element;
}
