// Forms ask first, are sent once, and point at their errors.

// Reloading the answer to a form then asks for the page, and does not send the form again.
if (html.dataset.address) history.replaceState(null, "", html.dataset.address);

// questionOf returns what to ask before a button acts, with the names of the links that it would act on.
function questionOf(button) {
  if (!button?.hasAttribute("data-confirm-ticked")) return button?.dataset.confirm;
  const names = all("[name=link]:checked", button.form).map((box) => box.dataset.name);
  return [button.dataset.confirm, "", ...names].join("\n");
}

on("submit", "form[method=post]", (form, event) => {
  const question = questionOf(event.submitter);
  if (form.ariaBusy || (question && !confirm(question))) event.preventDefault();
  else if (!("download" in form.dataset)) form.ariaBusy = "true";
});

// The browser cannot point at a half-typed date in a folded section. This event does not bubble.
const unfold = ({ target }) => all("details").forEach((section) => (section.open ||= section.contains(target)));
document.addEventListener("invalid", unfold, { capture: true });

// A request that the user stopped leaves the form on the page, and so does the back button.
const release = () => all("form[aria-busy]").forEach((form) => form.removeAttribute("aria-busy"));
addEventListener("pageshow", release);
on("input", "form", release);
window.navigation?.addEventListener("navigateerror", release);

// A file that is too large is refused before it is sent.
on("change", "[data-max-bytes]", (input) => {
  input.setCustomValidity(input.files[0]?.size > input.dataset.maxBytes ? input.dataset.tooLarge : "");
  input.reportValidity();
});

// This waits for the rules editor, which replaces some fields.
addEventListener("DOMContentLoaded", () => {
  const faulty = document.querySelector("[aria-invalid]");
  faulty?.focus();
  faulty?.scrollIntoView({ block: "center" }); // which leaves room for the error below the field
});
