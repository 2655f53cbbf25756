// Buttons that copy a text.

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP has no clipboard API.
  const area = make("textarea", { value: text, className: "unseen" });
  document.activeElement.after(area);
  area.select();
  document.execCommand("copy");
  area.remove();
}

on("click", "[data-copy]", async (button) => {
  await copy(button.dataset.copy);
  button.focus();
  button.toggleAttribute("data-copied", true);
  announce("Copied");
  setTimeout(() => button.removeAttribute("data-copied"), 1500);
});
