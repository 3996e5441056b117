// Gradio pastes only from its own button. This hands Ctrl-V to the file chooser.
document.addEventListener("paste", ({ clipboardData }) => {
  const chooser = document.getElementById("chooser");
  if (!clipboardData.files.length || !chooser?.checkVisibility()) return;
  const input = chooser.parentElement.querySelector("input[type=file]");
  input.files = clipboardData.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});
