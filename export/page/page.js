// The page: takes photos in, and shows what briarpatch.js makes of them.
/** @import { Protector, Reading } from "./briarpatch.js" */

import { loadProtector } from "./briarpatch.js";

const MOST_SCORES = 8;
const BACKENDS = { webgpu: "WebGPU", wasm: "WebAssembly" };
/** @type {Record<string, string>} */
const SUFFIXES = { "image/jpeg": ".jpg", "image/png": ".png", "image/webp": ".webp" };

const picker = find("#picker", HTMLInputElement);
const progress = find("#progress", HTMLProgressElement);
const status = find("#status", HTMLElement);
const choose = find("#choose", HTMLButtonElement);
const example = find("#example", HTMLButtonElement);

status.textContent = "Loading the model…";
const loading = loadProtector({
  onProgress: (loaded, total) => {
    progress.value = loaded / total;
    // A running count here would keep a screen reader talking.
    const message =
      loaded < total ? `Loading the model, ${fileSize(total)}…` : "Testing the model…";
    if (status.textContent !== message) status.textContent = message;
  },
});
/** Photos take turns, so that only one is in memory at full size. */
let queue = loading
  .then(
    ({ backend }) => {
      status.textContent = `Ready. The model runs on this device, with ${BACKENDS[backend]}.`;
    },
    (error) => {
      fail(status, error);
      choose.disabled = example.disabled = true;
    },
  )
  .finally(() => (progress.hidden = true));

choose.onclick = () => picker.click();
picker.onchange = () => {
  add(picker.files);
  picker.value = ""; // so that the same photo can be chosen again
};
example.onclick = async () => {
  add([new File([(await loading).example], "example.jpg", { type: "image/jpeg" })]);
};
document.addEventListener("paste", (event) => add(event.clipboardData?.files));
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") add(event.dataTransfer?.files);
  });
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
  find("#results", HTMLElement).prepend(...cards);
}

/** @param {HTMLElement} card */
function remove(card) {
  for (const image of card.querySelectorAll("img")) URL.revokeObjectURL(image.src);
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
    detail.textContent = "Painting the disc…";
    const { file, width, height, before } = await protector.protect(photo);
    const after = await protector.read(file);
    if (!card.isConnected) return;

    const [original, painted] = card.querySelectorAll("img");
    const link = find("a", HTMLAnchorElement, card);
    original.src = URL.createObjectURL(photo);
    painted.src = link.href = URL.createObjectURL(file);
    link.download = `${photo.name.replace(/\.[^.]*$/, "")}-protected${SUFFIXES[file.type]}`;
    link.ariaLabel = `Download ${link.download}`;
    tabulate(find("table", HTMLTableElement, card), protector, [before, after]);
    detail.textContent = `${width} × ${height} pixels, ${fileSize(file.size)}`;
    link.hidden = find(".comparison", HTMLElement, card).hidden = false;
    status.textContent = `${photo.name} has its disc.`;
    if (!card.previousElementSibling) card.scrollIntoView({ block: "nearest" });
  } catch (error) {
    fail(detail, error);
    status.textContent = `${photo.name} was not protected.`;
  } finally {
    card.ariaBusy = "false";
  }
}

/**
 * @param {HTMLTableElement} table
 * @param {Protector} protector
 * @param {Reading[]} readings
 */
function tabulate(table, { sensitive }, readings) {
  const scores = Object.keys(readings[0].scores).length;
  const titles = {
    groups: `A vendor's guess of ${sensitive}`,
    tasks: "The vendor's task",
    scores: scores > MOST_SCORES ? `The first ${MOST_SCORES} of ${scores} scores` : "The scores",
  };
  for (const part of /** @type {const} */ (["groups", "tasks", "scores"])) {
    const body = table.createTBody();
    body.insertRow().append(heading(titles[part], { scope: "rowgroup", colSpan: 3 }));
    const names = Object.keys(readings[0][part]);
    for (const name of part === "scores" ? names.slice(0, MOST_SCORES) : names) {
      const row = body.insertRow();
      row.append(heading(name, { scope: "row" }));
      for (const value of readings.map((reading) => reading[part][name])) {
        const cell = row.insertCell();
        if (part === "scores") {
          cell.textContent = `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
        } else {
          cell.textContent = `${Math.round(100 * value)}%`;
          cell.className = "chance";
          cell.style.setProperty("--chance", String(value));
        }
      }
    }
  }
}

/** @type {(text: string, properties: Partial<HTMLTableCellElement>) => HTMLElement} */
const heading = (textContent, properties) =>
  Object.assign(document.createElement("th"), { textContent }, properties);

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
