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
