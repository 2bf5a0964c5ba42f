// Clears a settled page for reading or a screenshot, and answers with its height. It clicks nothing.
() => {
  const ABOUT_CONSENT = /cookie|consent|gdpr|datenschutz|confidentialité|privacidad|your privacy|куки/i;
  const CONSENT_TOOLS = /onetrust|cookiebot|didomi|usercentrics|sp_message|qc-cmp|truste|cookie|consent|gdpr/i;
  const AGREES = /accept|agree|allow|got it|understand|\bok|akzept|zustimm|acept|aceit|accett|прин/i;
  const MAX_BANNER_TEXT = 5000;
  const force = (element, property, value) => element.style?.setProperty(property, value, "important");
  const { body, documentElement } = document;
  if (!body) return 0;

  // A fade would be caught halfway.
  for (const animation of document.getAnimations()) {
    if (animation.playbackRate && animation.effect?.getComputedTiming().endTime < Infinity) animation.finish();
  }

  const floating = [];
  const deferred = [];
  for (const element of body.querySelectorAll("*")) {
    const { position, contentVisibility } = getComputedStyle(element);
    if (contentVisibility === "auto") deferred.push(element);
    const isDialog = element.matches("dialog, [role$=dialog]") || (element.shadowRoot && CONSENT_TOOLS.test(element.id));
    if (position === "fixed" || position === "sticky" || isDialog) floating.push(element);
  }
  // Layout would leave these out for being far from the view.
  for (const element of deferred) force(element, "content-visibility", "visible");

  const isBanner = (element) => {
    const text = element.innerText ?? "";
    // An app whose whole frame is fixed may well mention cookies.
    if (text.length > MAX_BANNER_TEXT || element.querySelector("main, article, nav")) return false;
    if (CONSENT_TOOLS.test(`${element.id} ${element.getAttribute("class")}`)) return true;
    const controls = [...element.querySelectorAll("button, a, input, [role=button], [onclick]")];
    return ABOUT_CONSENT.test(text) && controls.some((control) => AGREES.test(control.value || control.textContent));
  };
  const banners = floating.filter((element) => element.checkVisibility() && isBanner(element));
  const bannerText = banners.reduce((sum, banner) => Math.max(sum, banner.innerText?.length ?? 0), 0);
  // Where the question is all there is, it is what a person sees.
  if (banners.length && body.innerText.trim().length > bannerText) {
    const isBackdrop = (element) => element.offsetWidth >= innerWidth && element.childElementCount === 0;
    const backdrops = floating.filter((element) => isBackdrop(element) && !element.textContent.trim());
    for (const element of [...banners, ...backdrops]) force(element, "display", "none");
    for (const element of [documentElement, body]) force(element, "overflow", "visible");
    for (const behind of body.querySelectorAll(":scope > [aria-hidden], :scope > [inert], main[aria-hidden]")) {
      behind.removeAttribute("aria-hidden");
      behind.removeAttribute("inert");
    }
  }
  return Math.max(documentElement.scrollHeight, body.scrollHeight);
};
