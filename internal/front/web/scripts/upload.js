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
