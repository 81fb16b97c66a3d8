// Menus, the drawer on a phone, and the theme.
const THEMES = ["auto", "light", "dark"];
const root = document.documentElement;
const drawer = document.querySelector("[data-drawer]");
const themeName = document.querySelector("[data-theme-switch] small");

export function closeMenus(except = null) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu.contains(except)) continue;
    if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

export function setDrawer(isOpen) {
  document.body.classList.toggle("drawn", isOpen);
  drawer.setAttribute("aria-expanded", isOpen);
}

function switchTheme() {
  root.dataset.theme = THEMES[(THEMES.indexOf(root.dataset.theme) + 1) % THEMES.length];
  localStorage.setItem("brainkeep-theme", root.dataset.theme);
  themeName.textContent = root.dataset.theme;
  document.dispatchEvent(new CustomEvent("themed"));
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  if (!target.closest(".sidebar")) setDrawer(Boolean(target.closest("[data-drawer]")));
  if (target.closest("[data-theme-switch]")) switchTheme();
  if (target.closest("[data-shortcuts]")) document.getElementById("shortcuts").showModal();
});
document.addEventListener("focusin", ({ target }) => target.closest("dialog, .menu") || closeMenus());
document.getElementById("scope-switcher")?.addEventListener("toggle", ({ target }) => {
  if (target.open) target.querySelector("input").focus();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => document.dispatchEvent(new CustomEvent("themed")));
themeName.textContent = root.dataset.theme;
