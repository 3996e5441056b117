// What Gradio does not do by itself: pasting, files without a type, and offering only fresh results.
const changes = { everywhere: 0 };
const areaOf = (element) => element.closest?.(".area")?.id;

window.briar = {
  ticket: (area) => changes.everywhere + (changes[area] ?? 0),
  outdate(area) {
    changes[area] = (changes[area] ?? 0) + 1;
    refresh();
  },
};

function refresh() {
  for (const result of document.querySelectorAll("[data-ticket]")) {
    const isStale = Number(result.dataset.ticket) !== briar.ticket(areaOf(result));
    if (result.matches("button")) result.disabled = isStale || !result.dataset.url;
    else result.hidden = isStale;
  }
}
new MutationObserver(refresh).observe(document.body, {
  childList: true,
  subtree: true,
  attributeFilter: ["data-ticket", "data-url"],
});

function choose(files) {
  const input = document.getElementById("chooser").parentElement.querySelector("input[type=file]");
  input.files = files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function noticeChange(event) {
  const { target, dataTransfer } = event;
  const files = dataTransfer?.files ?? target.files;
  // Gradio reads a box, and with it the ticket, before "change" is fired.
  if (event.type === "input" ? !target.matches("input[type=checkbox]") : !files?.length) return;
  if (dataTransfer && !target.closest("#photo, .files")) return;
  briar.outdate(target.closest(".picker") ? "everywhere" : areaOf(target));
  // Gradio's picture refuses what the browser does not call an image, as it may not a HEIC.
  if (files && target.closest("#photo") && !files[0].type.startsWith("image/")) {
    event.preventDefault();
    event.stopPropagation();
    choose(files);
  }
}
for (const type of ["input", "change", "drop"]) document.addEventListener(type, noticeChange, true);

document.addEventListener("paste", ({ clipboardData: { files } }) => {
  if (files.length && document.getElementById("chooser")?.checkVisibility()) choose(files);
});

// A plain link would fail without a word once the server has deleted the file.
document.addEventListener("click", async ({ target }) => {
  const { url, name } = target.closest("button[data-url]")?.dataset ?? {};
  if (!url) return;
  const response = await fetch(url).catch(() => null);
  const file = response?.ok && (await response.blob().catch(() => null));
  target.parentElement.querySelector(".warning").hidden = Boolean(file);
  if (!file) return;
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(file);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
});
