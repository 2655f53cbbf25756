// Lists of links: ticking them, and pasting one.

// countChosen makes a list's bar agree with its ticks.
function countChosen(form) {
  const [boxes, chosen] = [all("[name=link]", form).length, all("[name=link]:checked", form).length];
  for (const count of all("[data-chosen]", form)) count.textContent = `${chosen} chosen`;
  for (const box of all("[data-choose-all]", form)) Object.assign(box, { checked: chosen === boxes, indeterminate: chosen > 0 && chosen < boxes });
}

on("change", "[data-choose-all]", (box) => {
  for (const other of all("[name=link]", box.form)) other.checked = box.checked;
});
on("change", "form:has([data-chosen])", countChosen);
addEventListener("pageshow", () => all("form:has([data-chosen])").forEach(countChosen));

// A field of one line would join several pasted URLs into one, so they go to the page for lists.
const pastedList = "shorthop_list";
on("paste", "form:has(#more) [name=url]", (_, event) => {
  const [text, page] = [event.clipboardData.getData("text"), document.getElementById("list-page")];
  if (!page || (text.match(/^\s*https?:\/\//gim) ?? []).length < 2) return;
  event.preventDefault();
  sessionStorage.setItem(pastedList, text);
  page.click();
});
for (const area of all("textarea[name=list]")) {
  area.value ||= sessionStorage.getItem(pastedList) ?? "";
  sessionStorage.removeItem(pastedList);
}
