// Keyboard shortcuts.

const TYPING = "input:not([type=checkbox], [type=range]), textarea";

/** Bind keys such as "a", "ArrowLeft", "Shift+ArrowLeft" or "Ctrl+z" until `signal` aborts. */
export function bindKeys(actions, signal) {
  const press = (event) => {
    if (event.target.matches(TYPING) || document.querySelector("dialog[open]")) return;
    // Windows reports AltGr, which many layouts need for brackets, as Ctrl and Alt.
    const altGraph = event.getModifierState("AltGraph");
    if (event.altKey && !altGraph) return;
    if (event.target.matches("select, [type=range]") && event.key.length > 1) return;
    if (event.key === "Escape" && document.querySelector(":popover-open")) return;
    // The digit row gives digits on every layout, also where they need Shift.
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    const plain = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const control = !altGraph && (event.ctrlKey || event.metaKey) ? "Ctrl+" : "";
    const action =
      (event.shiftKey && actions[`${control}Shift+${plain}`]) ||
      (!event.shiftKey && !altGraph && actions[control + digit]) ||
      actions[control + plain];
    if (!action) return;
    event.preventDefault();
    action(event);
  };
  document.addEventListener("keydown", press, { signal });
}

/** The keys that give the first twelve types, in order. */
export const TYPE_KEYS = [..."1234567890-="];
