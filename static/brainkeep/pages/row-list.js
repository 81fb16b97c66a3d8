// A list in a form whose rows can be added, removed and put in order. A new row is a copy of its <template>.
function act(list, button) {
  const [rows, row] = [list.querySelector("ol"), button.closest("li")];
  const deed = button.dataset.rows;
  if (deed === "add") {
    rows.append(list.querySelector("template").content.cloneNode(true));
    rows.lastElementChild.querySelector("textarea").focus();
  } else if (deed === "remove") {
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    (neighbour?.querySelector("textarea") ?? list.querySelector("[data-rows=add]")).focus();
    row.remove();
  } else if (deed === "up") {
    // The neighbour moves, so that this button keeps the focus.
    if (row.previousElementSibling) row.after(row.previousElementSibling);
  } else if (row.nextElementSibling) {
    row.before(row.nextElementSibling);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("row-list [data-rows]");
  if (button) act(button.closest("row-list"), button);
});
