// Conveniences only: every page works without this.

for (const button of document.querySelectorAll("[data-copy]")) {
  const text = button.previousElementSibling;
  button.hidden = false;
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    // Plain HTTP has no clipboard, except on localhost.
    await navigator.clipboard?.writeText(text.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

// A reload must not make a second key, or pay for a second call.
if (document.querySelector("[data-once]")) history.replaceState(null, "", location.href);

// Nor may a double click top up twice. The wait is bounded, since a person can stop a post and stay.
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  const release = () => (form.ariaBusy = null);
  addEventListener("pagehide", release, { once: true });
  setTimeout(release, 30_000);
});
