// Getting about: the bookmarklet, the key for the search box and the menu of teams.

on("click", "[data-drag-only]", (_, event) => event.preventDefault());

addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

// The menu of teams closes as menus do.
const closeSwitcher = () => all(".switcher[open]").forEach((menu) => (menu.open = false));
addEventListener("click", (event) => event.target.closest?.(".switcher") || closeSwitcher());
addEventListener("pagehide", closeSwitcher);
on("keydown", ".switcher", (menu, event) => {
  if (event.key !== "Escape") return;
  closeSwitcher();
  menu.querySelector("summary").focus();
});
