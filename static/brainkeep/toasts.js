const SHOWN_MS = 5_000;
const LONGER_MS = 15_000;
const MOST_SHOWN = 3;
const toasts = document.getElementById("toasts");

function dismissLater(toast, afterMs) {
  setTimeout(() => (toast.matches(":hover, :focus-within") ? dismissLater(toast, SHOWN_MS) : toast.remove()), afterMs);
}

export function say(message, { isError = false, undo } = {}) {
  const toast = document.createElement("div");
  toast.className = isError ? "toast error" : "toast";
  toast.appendChild(document.createElement("span")).textContent = message;
  if (undo) {
    const button = toast.appendChild(document.createElement("button"));
    button.className = "button small";
    button.textContent = "Undo";
    button.addEventListener("click", () => undo(button).finally(() => toast.remove()), { once: true });
  }
  toasts.append(toast);
  if (toasts.children.length > MOST_SHOWN) toasts.firstElementChild.remove();
  dismissLater(toast, undo || isError ? LONGER_MS : SHOWN_MS);
}

for (const toast of toasts.children) dismissLater(toast, SHOWN_MS);
