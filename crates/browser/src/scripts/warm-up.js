// Runs in a tab's blank page, so that the first real page pays for none of this.
async (relayUrl) => {
  document.body.innerHTML = "<h1>A</h1><p>b <b>c</b> <i>d</i> <a href='#'>e</a> <code>f</code></p>";
  document.body.getBoundingClientRect();
  document.body.replaceChildren();
  await fetch(relayUrl, { mode: "no-cors" }).catch(() => {});
};
