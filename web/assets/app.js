// Conveniences. Every page works without them.

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("search").select();
  }
});

// Back and Forward may bring a page back as it was left, with a filter that was changed in order to leave it.
addEventListener("pageshow", ({ persisted }) => {
  for (const form of persisted ? document.querySelectorAll("form[autocomplete=off]:not([method=post])") : []) {
    form.reset();
  }
});

for (const form of document.querySelectorAll("form[data-live]")) {
  // Arrow keys change a closed list at every press, so from the keyboard a list waits for the button.
  let byKeyboard = false;
  form.addEventListener("keydown", () => {
    byKeyboard = true;
  });
  form.addEventListener("pointerdown", () => {
    byKeyboard = false;
  });
  form.addEventListener("change", ({ target }) => {
    if (target.type === "checkbox" || (target.matches("select") && !byKeyboard)) {
      form.requestSubmit();
    }
  });
}

// The overview is left open, so it reloads when what it shows has changed.
for (const { dataset } of document.querySelectorAll("[data-watch]")) {
  const read = () =>
    fetch(dataset.watch).then(
      (reply) => (reply.ok ? reply.text() : null),
      () => null,
    );
  const shown = read();
  setInterval(async () => {
    const now = document.hidden ? null : await read();
    if (now !== null && now !== (await shown) && !document.activeElement.matches("input")) {
      location.reload();
    }
  }, 30_000);
}

for (const place of document.querySelectorAll("[data-origin]")) {
  place.textContent = location.origin;
}

for (const picker of document.querySelectorAll("input[data-into]")) {
  picker.addEventListener("change", () => {
    const reader = new FileReader(); // Unlike File.text(), it follows a UTF-16 byte order mark.
    reader.addEventListener("load", () => {
      document.getElementById(picker.dataset.into).value = reader.result;
    });
    if (picker.files.length > 0) {
      reader.readAsText(picker.files[0]);
    }
  });
}

// Browsers give the clipboard only to pages on loopback or under TLS.
for (const block of navigator.clipboard ? document.querySelectorAll("pre[data-copy]") : []) {
  const text = block.textContent;
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  });
  block.prepend(button);
}
