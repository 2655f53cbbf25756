// The time zone and the theme, which the server reads from cookies.

function remember(name, value) {
  const cookie = `${name}=${value}`;
  document.cookie = `${cookie}; path=${html.dataset.root || "/"}; max-age=31536000; samesite=lax`;
  return document.cookie.includes(cookie);
}

// The server shows and reads times in the zone of this cookie.
const zoneCookie = "shorthop_zone";
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (!document.cookie.includes(`${zoneCookie}=${zone}`) && remember(zoneCookie, zone)) {
  const outdated = document.querySelector("[data-zoned]") && html.dataset.zone !== zone;
  if (outdated && !html.dataset.address) location.reload();
}

on("click", "[data-toggle-theme]", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (html.dataset.theme || system) === "dark" ? "light" : "dark";
  html.dataset.theme = chosen === system ? "" : chosen;
  remember("shorthop_theme", html.dataset.theme);
});
