// ---- Choosing any class by typing, or naming a new one

function pickClass(chosen) {
  const [dialog, input, list] = ["picker", "picker-search", "picker-list"].map(byId);
  const search = searcher(overview.classes.filter(({ name }) => name !== NONE), ({ shown }) => shown);
  let options = [];
  let current = 0;

  function take({ name }) {
    dialog.close();
    chosen(name);
  }

  function highlight(place) {
    current = Math.max(0, Math.min(place, options.length - 1));
    [...list.children].forEach((row, own) => (row.ariaSelected = `${own === current}`));
    list.children[current]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `option-${current}`);
  }

  input.oninput = () => {
    const typed = input.value.trim();
    options = search(typed).slice(0, 100);
    if (typed && !options.some(({ shown }) => shown.toLowerCase() === typed.toLowerCase())) {
      options.push({ name: typed, shown: `Add a new class: “${typed}”`, className: "new" });
    }
    const row = (option, place) =>
      element("li", { id: `option-${place}`, role: "option", className: option.className ?? "", onclick: () => take(option) }, option.shown);
    fill(list, options.map(row));
    highlight(0);
  };
  input.onkeydown = (event) => {
    if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") options[current] && take(options[current]);
    else highlight(current + (event.key === "ArrowDown" ? 1 : -1));
  };
  input.value = "";
  dialog.showModal();
  input.oninput();
}
