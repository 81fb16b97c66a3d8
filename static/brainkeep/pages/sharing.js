// The box that ticks all others of its form, and shows whether all are ticked.
document.addEventListener("change", ({ target }) => {
  const all = target.form?.querySelector("[data-tick-all]");
  if (!all) return;
  const boxes = [...target.form.querySelectorAll("[name=ids]")];
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
});
