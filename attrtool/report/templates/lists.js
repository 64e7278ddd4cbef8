// ---- Long lists, which show their first items and the rest on request

const beforePrinting = new Map(); // by list: how to show all of it

// Fill `list` with the first `count` items, and put a button for more after it. A list that is `printedWhole` unfolds
// for the printer; of the others, the printed button says how much is missing.
function unfolding(list, items, make, count, printedWhole = true) {
  const extend = (added) => {
    const nodes = items.slice(list.children.length, list.children.length + added).map(make);
    list.append(...nodes);
    const left = items.length - list.children.length;
    more.hidden = !left;
    more.textContent = `Show more (${number(left)} not shown)`;
    return nodes;
  };
  const more = button("more", () => focusOn(extend(4 * count)[0]));
  if (list.nextElementSibling?.matches(".more")) list.nextElementSibling.remove();
  list.after(more);
  fill(list);
  extend(count);
  if (printedWhole) beforePrinting.set(list, () => extend(items.length));
}

// The keyboard goes on from the first new item, since the button has moved or gone.
function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus();
}

for (const more of document.querySelectorAll(".unfold")) {
  more.onclick = () => {
    const rows = more.parentElement.querySelectorAll(".folded");
    for (const row of rows) row.classList.remove("folded");
    more.remove();
    focusOn(rows[0]);
  };
}
addEventListener("beforeprint", () => beforePrinting.forEach((unfold) => unfold()));
