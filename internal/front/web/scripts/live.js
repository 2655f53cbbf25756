// Live regions: search as you type, and statistics that refresh

let loading;

const reloadTimeout = 30_000;

// problemOn returns why a page came in place of the one that was asked for, if it says.
function problemOn(page) {
  if (page.getElementById("sign-in")) return "Your sign-in has ended. Reload the page to sign in again.";
  return page.querySelector(".empty p")?.textContent;
}

// load returns the page at address if it has the region, or else why it does not. A newer call wins.
async function load(region, address, headers) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    const response = await fetch(address, { headers, signal: AbortSignal.any([signal, AbortSignal.timeout(reloadTimeout)]) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (page.getElementById(region.id)) return { page };
    return { problem: problemOn(page) ?? `The server answered with status ${response.status}.` };
  } catch {
    return signal.aborted ? { overtaken: true } : { problem: "The server cannot be reached. This page keeps trying." };
  }
}

// adopt gives an element the content that it has in another page. The same content is left alone, with any selection in it.
function adopt(element, page) {
  const fresh = page.getElementById(element.id);
  if (fresh && fresh.innerHTML !== element.innerHTML) element.replaceChildren(...fresh.childNodes);
}

let typing;
on("input", "form[data-live]", (form) => {
  clearTimeout(typing);
  typing = setTimeout(async () => {
    const address = new URL(form.action);
    address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const region = document.getElementById(form.dataset.live);
    const { page, overtaken, problem } = await load(region, address);
    if (overtaken) return;
    if (problem) return location.assign(address); // the whole page says why
    adopt(region, page);
    history.replaceState(null, "", address);
    announce(region.querySelector("[data-summary]")?.textContent ?? "");
  }, 150);
});

for (const region of all("[data-refresh]")) {
  // Not :hover, which a touch screen leaves on whatever was tapped last.
  const inUse = () => region.querySelector(":focus-visible, a:active, details[open], .tip:not([hidden])");
  const stale = make("p", { id: "stale", className: "notice warn", role: "alert" });
  let loadedAt = new Date();
  const update = async () => {
    const { page, problem } = await load(region, location.href, { "X-Refresh": "1" });
    if (page) {
      if (inUse()) return;
      for (const element of [region, ...all("[data-follows]")]) adopt(element, page);
      loadedAt = new Date();
      return stale.remove();
    }
    const text = `These figures are from ${loadedAt.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}. ${problem}`;
    if (stale.textContent !== text) stale.textContent = text; // or a screen reader would say it at every try
    if (!stale.isConnected) region.before(stale);
  };
  const refresh = async () => {
    if (!document.hidden && !inUse()) await update();
    setTimeout(refresh, region.dataset.refresh * 1000);
  };
  setTimeout(refresh, region.dataset.refresh * 1000);
}
