// The inbox's count in the sidebar. It is fetched after the page, so that no page waits for it.
const chip = document.querySelector("[data-waiting]");

async function count() {
  const answer = await fetch(chip.dataset.waiting).then((response) => response.json()).catch(() => null);
  if (!answer) return;
  chip.textContent = answer.waiting > 99 ? "99+" : answer.waiting;
  chip.hidden = !answer.waiting;
}

if (chip) {
  count();
  document.addEventListener("refreshed", count);
}
