// Keeps a keyboard's place in a list when the row that has the focus goes away.
const ROW = "li[id], tr[id], article[id], .card[id]";

function stopIn(row) {
  const stops = [...(row?.querySelectorAll("a[href], button, summary, input") ?? [])].filter((stop) => stop.checkVisibility());
  return stops.find((stop) => stop.matches("[data-row]")) ?? stops[0];
}

// Call it before the page changes, and what it returns afterwards.
export function keepFocus() {
  const focused = document.activeElement;
  if (!focused?.closest("main")) return () => {};
  const preventScroll = !focused.matches(":focus-visible");
  const row = focused.closest(ROW);
  const ids = [...(row?.parentElement.children ?? [])].filter((each) => each.matches(ROW)).map(({ id }) => id);
  const at = ids.indexOf(row?.id);
  const nearestFirst = [...ids.slice(at), ...ids.slice(0, at).reverse()];
  return () => {
    if (document.activeElement !== document.body && document.activeElement?.checkVisibility()) return;
    const nearest = nearestFirst.map((id) => stopIn(document.getElementById(id))).find(Boolean);
    if (nearest) nearest.focus({ preventScroll });
    else document.getElementById("main").focus({ preventScroll: true });
  };
}
