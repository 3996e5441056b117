// The export puts this inside index.html, so that it runs even when no other script arrives.

const SECONDS_TO_ARRIVE = 30;

const [status, progress, retry] = ["status", "progress", "retry"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);

/** @param {string} cause */
function fail(cause) {
  status.textContent = cause;
  status.classList.add("failure");
  progress.hidden = true;
}

/** @param {string} reason */
function offerAgain(reason) {
  fail(`The page's scripts could not be downloaded: ${reason}.`);
  retry.hidden = false;
}

// A browser asks for a module that failed only after a reload, which offline would lose this page.
retry.onclick = () =>
  fetch("page.js", { cache: "reload" }).then(
    () => location.reload(),
    () => offerAgain("there is still no connection"),
  );

if (location.protocol === "file:") {
  fail("This page needs a web server. It cannot run from a file.");
} else {
  status.textContent = "Loading…";
  progress.hidden = false;
  const late = `they did not arrive in ${SECONDS_TO_ARRIVE} seconds`;
  const timer = setTimeout(offerAgain, 1000 * SECONDS_TO_ARRIVE, late);
  import("./page.js")
    .catch(() => offerAgain("the connection failed"))
    .finally(() => clearTimeout(timer));
}
