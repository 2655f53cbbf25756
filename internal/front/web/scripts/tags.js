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
