// The theme switch, buttons that copy commands, and the fold in a long list of findings.

const FOLDED_FINDINGS = 10;

const theme = /** @type {HTMLElement} */ (document.getElementById("theme"));
theme.hidden = false;
theme.addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

for (const command of document.querySelectorAll(".command code")) {
  const button = document.createElement("button");
  button.textContent = "Copy";
  button.ariaLive = "polite";
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(command);
      button.textContent = "Selected";
    }
  });
  button.addEventListener("blur", () => {
    button.textContent = "Copy";
  });
  command.after(button);
}

// Those that the first screen links to start open, and always show.
const findings = [...document.querySelectorAll("details")].filter((details) => details.matches(".finding"));
const folded = findings.filter((finding, place) => place >= FOLDED_FINDINGS && !finding.open);
if (folded.length > FOLDED_FINDINGS) {
  const more = document.createElement("button");
  more.className = "more";
  more.textContent = `Show all ${findings.length}`;
  more.addEventListener("click", () => {
    for (const finding of folded) finding.hidden = false;
    folded[0].querySelector("summary")?.focus();
    more.remove();
  });
  for (const finding of folded) finding.hidden = true;
  findings.at(-1)?.after(more);
}
