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
