// The pages are rendered by the server and work without this file. It adds comforts,
// each switched on by a data attribute.

const html = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// on handles an event for every element that matches selector, now or later.
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function announce(text) {
  document.getElementById("announcer").textContent = text;
}

function remember(name, value) {
  const cookie = `${name}=${value}`;
  document.cookie = `${cookie}; path=${html.dataset.root || "/"}; max-age=31536000; samesite=lax`;
  return document.cookie.includes(cookie);
}

// Time zone and theme

// Reloading the answer to a form then asks for the page, and does not send the form again.
if (html.dataset.address) history.replaceState(null, "", html.dataset.address);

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

// Buttons and forms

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

on("click", "[data-drag-only]", (_, event) => event.preventDefault());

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

// Tags are offered as you type, in every input named "tag" or "tags". The latter takes several, separated by commas.

const offeredTags = document.getElementById("offered-tags");
const tagInputs = "input[name=tag], input[name=tags]";
const maxOfferedTags = 20;
let fetchedTags = {}; // of the last team that was asked for

// teamTags returns the tags of the team that a form chooses, or else of the page's.
function teamTags(form) {
  const address = new URL(offeredTags.dataset.from, location.href);
  if (form?.elements.team) address.searchParams.set("team", form.elements.team.value);
  if (address.searchParams.get("team") === "(all)") return [];
  if (fetchedTags.from !== address.href) {
    const forget = () => ((fetchedTags = {}), []); // typing works without them, and the next key tries again
    fetchedTags = { from: address.href, names: fetch(address).then((response) => response.json()).catch(forget) };
  }
  return fetchedTags.names;
}

async function offerTags(input) {
  if (!offeredTags) return;
  input.setAttribute("list", offeredTags.id);
  const names = await teamTags(input.form);
  if (input !== document.activeElement) return;
  const several = input.name === "tags";
  const done = several ? input.value.match(/^(?:(?:"[^"]*"|[^",])*,\s*)*/)[0] : "";
  const typed = input.value.slice(done.length).replace(/^"/, "").toLowerCase();
  const chosen = done.split(",").map((tag) => tag.trim());
  const spell = (name) => (several && /[,"]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name);
  const fitting = names.filter((name) => name.toLowerCase().includes(typed) && !chosen.includes(name));
  offeredTags.replaceChildren(...fitting.slice(0, maxOfferedTags).map((name) => new Option("", done + spell(name))));
}

for (const type of ["focusin", "input"]) on(type, tagInputs, offerTags);

// The chart's readout. Its figures are those of the table under the chart.

function point(chart, clientX) {
  const rows = all("tbody tr", chart.parentElement);
  const box = chart.getBoundingClientRect();
  const across = Math.min(Math.max((clientX - box.left) / box.width, 0), 1);
  const row = rows[Math.round(across * (rows.length - 1))];
  const [when, people, bots] = [...row.cells].map((cell) => cell.textContent);
  const { x, y } = row.dataset;

  const marker = chart.querySelector(".marker");
  marker.setAttribute("x", `${x}%`);
  marker.querySelector(".dot").setAttribute("cy", `${y}%`);
  const tip = chart.querySelector(".tip");
  tip.textContent = `${when}\nPeople: ${people}\nBots: ${bots}`;
  for (const part of [marker, tip]) part.removeAttribute("hidden");
  // It goes beside the marker, as far as a narrow chart has room.
  const [at, gap] = [(box.width * x) / 100, 12];
  const left = x > 50 ? at - gap - tip.offsetWidth : at + gap;
  tip.style.left = `${Math.max(Math.min(left, box.width - tip.offsetWidth), 0)}px`;
}

const tapReadoutLife = 4000;
let hiding;
const hideReadout = () => all(".chart :is(.marker, .tip)").forEach((part) => part.setAttribute("hidden", ""));

for (const type of ["pointerdown", "pointermove"]) {
  on(type, ".chart", (chart, event) => {
    clearTimeout(hiding);
    point(chart, event.clientX);
  });
}
// A finger leaves the chart as soon as it lifts, so its readout stays for a while.
on("pointerout", ".chart", (_, event) => {
  clearTimeout(hiding);
  if (event.pointerType === "mouse") hideReadout();
  else hiding = setTimeout(hideReadout, tapReadoutLife);
});

// The preview of a link's card

function previewCard(section) {
  const { elements } = section.closest("form");
  const part = (name) => section.querySelector(`[data-shows=${name}]`);
  const typed = (name) => elements[`card_${name}`].value.trim();
  const image = URL.parse(/^https?:/i.test(typed("image_url")) ? typed("image_url") : `https://${typed("image_url")}`);
  const empty = !typed("title") && !typed("description") && !image;
  part("title").textContent = empty ? "No card: sites show what they find at the target." : typed("title");
  part("description").textContent = typed("description");
  if (elements.domain?.selectedOptions) part("site").textContent = elements.domain.selectedOptions[0].text;
  part("image").hidden = !image;
  if (image) Object.assign(part("image"), { href: image, textContent: `Open the image at ${image.host}` });
}

on("input", "form", (form) => all("[data-card]", form).forEach(previewCard));
all("[data-card]").forEach(previewCard);

// The rules editor. Each condition is a text input, which is what the form sends. The script shows
// only those in use, and lets a list be chosen from in place of typed.

const controlOf = (field) => field.querySelector("select") ?? field.querySelector("input");

function offerChoices(input, choices) {
  const values = () => input.value.split(",").map((value) => value.trim()).filter(Boolean);
  const [select, chips] = [make("select"), make("div", { className: "chips" })];
  select.append(new Option("Choose…", ""), choices.content.cloneNode(true));
  for (const name of ["aria-invalid", "aria-describedby"]) {
    if (input.hasAttribute(name)) select.setAttribute(name, input.getAttribute(name));
    input.removeAttribute(name);
  }
  const set = (list) => {
    input.value = [...new Set(list)].join(", ");
    input.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const chip = (value) => {
    const label = [...select.options].find((option) => option.value.toLowerCase() === value.toLowerCase())?.text ?? value;
    const button = make("button", { type: "button", className: "chip", ariaLabel: `Remove ${label}` });
    button.append(make("span", { className: "clip", textContent: label }), "×");
    button.onclick = () => {
      set(values().filter((other) => other !== value));
      select.focus();
    };
    return button;
  };
  const draw = () => {
    chips.replaceChildren(...values().map(chip));
    chips.hidden = !chips.firstChild;
  };
  const add = () => {
    if (select.value) set([...values(), select.value]);
    select.value = "";
  };
  onChoice(select, add);
  input.addEventListener("input", draw);
  input.hidden = true;
  input.before(select);
  input.parentElement.after(chips);
  draw();
}

// onChoice calls take once an option is chosen. Keys change a closed list at every step, so there it waits for Enter, or for the focus to leave.
function onChoice(select, take) {
  let stepping = false;
  select.addEventListener("keydown", (event) => {
    stepping = event.key !== "Enter";
    if (stepping || !select.value) return;
    event.preventDefault();
    take();
  });
  select.addEventListener("keyup", () => (stepping = false));
  select.addEventListener("pointerdown", () => (stepping = false));
  select.addEventListener("change", () => stepping || take());
  select.addEventListener("blur", () => select.value && take());
}

// offerConditions lists the conditions that a rule does not show yet.
function offerConditions(rule) {
  const unused = all("[data-condition][hidden]", rule).map((field) => new Option(field.querySelector("span").textContent, field.querySelector("input").name));
  rule.querySelector("[data-add-condition]").replaceChildren(new Option("Add a condition…", ""), ...unused);
}

function setUpRule(rule) {
  for (const field of all("[data-condition]", rule)) {
    const input = field.querySelector("input");
    const choices = document.querySelector(`[data-choices=${input.name}]`);
    field.hidden = !input.value && (!input.ariaInvalid || input.name === "rule_weight");
    if (input.ariaInvalid && field.hidden) blameConditions(rule, field);
    if (choices) offerChoices(input, choices);
  }
  offerConditions(rule);
  const menu = rule.querySelector("[data-add-condition]");
  onChoice(menu, () => {
    const field = rule.querySelector(`[name=${menu.value}]`).closest("[data-condition]");
    field.hidden = false;
    offerConditions(rule);
    controlOf(field).focus();
  });
}

// blameConditions moves the error of a rule that has neither conditions nor a weight to the menu that adds either.
function blameConditions(rule, weight) {
  const [menu, error] = [rule.querySelector("[data-add-condition]"), weight.querySelector(".error")];
  weight.querySelector("input").ariaInvalid = null;
  menu.ariaInvalid = "true";
  menu.setAttribute("aria-describedby", error.id);
  menu.after(error);
}

// showShares says who reaches each target, as the link's page will.
function showShares(form) {
  const rules = all("[data-rules] .rule", form);
  const weightOf = (rule) => Math.max(Number(rule.elements.rule_weight.value), 0);
  const conditional = (rule) => all("[data-condition] input:not([name=rule_weight])", rule).some((input) => input.value.trim());
  const total = rules.reduce((sum, rule) => sum + weightOf(rule), 0);
  const everyone = rules.some(conditional) ? "all other visitors" : "all visitors";
  const percent = (weight) => {
    const share = Math.round((1000 * weight) / total) / 10;
    return share === 0 ? "Under 0.1%" : share === 100 && weight < total ? "Over 99.9%" : `${share}%`;
  };
  for (const [index, rule] of rules.entries()) {
    const weight = weightOf(rule);
    let share = weight ? `${percent(weight)} of ${everyone}` : "Visitors who match";
    if (conditional(rule) === weight > 0) share = "Needs either conditions or a weight";
    rule.ariaLabel = `Rule ${index + 1}`;
    rule.querySelector("[data-share]").textContent = `${rule.ariaLabel}: ${share}`;
  }
  const own = form.querySelector("[data-own-share]");
  const text = total ? "The link's own URL gets 0%. To keep it in the split, give it a rule with a weight." : `The link's own URL gets ${everyone}.`;
  if (own.textContent !== text) own.textContent = text; // or a screen reader would say it at every key
  own.hidden = !rules.length;
}

function addRule(form, values = {}) {
  const rule = form.querySelector("[data-blank-rule]").content.firstElementChild.cloneNode(true);
  for (const [name, value] of Object.entries(values)) rule.querySelector(`[name=${name}]`).value = value;
  form.querySelector("[data-rules]").append(rule);
  setUpRule(rule);
  showShares(form);
  rule.querySelector("input").focus();
}

on("click", "[data-add-rule]", ({ form }) => addRule(form));

// A new split starts with the link's own URL as one half, which is what most people mean by it.
on("click", "[data-add-split]", ({ form }) => {
  const started = all("[data-rules] [name=rule_weight]", form).some((input) => input.value);
  if (!started) addRule(form, { rule_url: form.elements.url.value, rule_weight: 50 });
  addRule(form, { rule_weight: 50 });
});

on("click", "[data-raise-rule]", (button) => {
  const rule = button.closest(".rule");
  rule.after(rule.previousElementSibling); // moving the other one keeps the focus
  if (!rule.previousElementSibling) rule.querySelector("input").focus();
  showShares(button.form);
});

on("click", "[data-remove-rule]", (button) => {
  const { form } = button;
  form.querySelector("[data-add-rule]").focus();
  button.closest(".rule").remove();
  showShares(form);
});

on("input", "[data-rules]", (rules) => showShares(rules.closest("form")));
for (const rules of all("[data-rules]")) {
  all(".rule", rules).forEach(setUpRule);
  showShares(rules.closest("form"));
}

// This follows the editor, which replaces some fields. The middle of the window has room for the error below the field.
const faulty = document.querySelector("[aria-invalid]");
faulty?.focus();
faulty?.scrollIntoView({ block: "center" });

// An upload stays on its page and shows how far it is. The file stays chosen, so
// a dry run can be followed by the real one.

on("submit", "form[data-upload]", (form, event) => {
  if (event.defaultPrevented) return;
  event.preventDefault();
  const outcome = document.getElementById(form.dataset.upload);
  const label = make("label", { className: "hint" });
  const [words, bar] = [new Text(), make("progress")];
  label.append(words, bar);
  outcome.replaceChildren(label);
  outcome.ariaBusy = "true";
  const show = (text, done, total) => {
    words.data = text;
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
  };

  const request = new XMLHttpRequest(); // fetch cannot tell how much has been sent
  request.upload.onprogress = ({ loaded, total }) => show("Uploading", loaded, total);
  request.onprogress = () => {
    const [, stage, rows, total] = request.responseText.slice(-100).match(/(\w+) (\d+) (\d+) -->\n$/) ?? [];
    if (stage) show(`${stage === "checking" ? "Checked" : "Imported"} ${Number(rows).toLocaleString("en")} rows`, rows, Number(total));
  };
  request.onloadend = async () => {
    // A browser cannot read a file that has changed since it was chosen.
    const input = form.querySelector("[type=file]");
    const stale = !request.status && (await input.files[0]?.slice(0, 1).arrayBuffer().then(() => false, () => true));
    const page = new DOMParser().parseFromString(request.responseText, "text/html");
    const fresh = page.getElementById(outcome.id);
    outcome.ariaBusy = null;
    release();
    if (fresh) {
      outcome.replaceChildren(...fresh.childNodes);
      const blamed = form.elements[outcome.querySelector("[data-blames]")?.dataset.blames];
      if (blamed) blamed.closest("details").open = true;
      return;
    }
    let reason = problemOn(page) ?? "The import did not finish. Reload the page and send the file again: it goes on where it stopped.";
    if (stale) {
      reason = "The file has been changed or moved since you chose it. Choose it again.";
      input.value = ""; // or choosing the same name would count as no change
      input.focus();
    }
    outcome.replaceChildren(make("p", { className: "notice bad", textContent: reason }));
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
});
