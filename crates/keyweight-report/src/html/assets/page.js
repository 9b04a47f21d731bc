// The theme switch, and buttons that copy commands.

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
