"use strict";

// Names and sentences enter the page only as text nodes and attribute values.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[\s_+-]+/g, " ").toLowerCase().trim();
}

// A sentence may have another form of the word, so this goes by how words start.
function marked(sentence, word) {
  const start = word.length > 4 ? word.toLowerCase().replace(/(ing|ies|ed|es|[esy])$/, "") : word.toLowerCase();
  return sentence.split(/([\p{L}\p{M}]+)/u).map((part) => {
    const same = part.toLowerCase().startsWith(start) && part.length <= start.length + 4;
    return same ? element("mark", {}, part) : part;
  });
}

function showVocabulary({ attributes, classes, photos }) {
  const PAGE = 9;
  const [search, order, count, list, more] = ["search", "order", "count", "attributes", "more"].map((id) =>
    document.getElementById(id),
  );
  const orders = {
    chosen: () => 0,
    best: (a, b) => (b.auc ?? -1) - (a.auc ?? -1),
    worst: (a, b) => (a.auc ?? 101) - (b.auc ?? 101),
    shared: (a, b) => b.count - a.count,
    name: (a, b) => a.name.localeCompare(b.name),
  };
  const classKeys = classes.map(folded);
  let found = [];
  let hits = [];

  function photo([place, has]) {
    const { url, class: row, fresh } = photos[place];
    const name = classes[row] ?? "no known class";
    const className = `${fresh ? "fresh" : ""} ${has ? "" : "lacks"}`;
    return element("span", { className }, element("img", { src: url, alt: name, title: name }));
  }

  function classList(attribute) {
    const rows = attribute.classes;
    const first = [...rows.filter((row) => hits[row]), ...rows.filter((row) => !hits[row])];
    const total = `${attribute.count.toLocaleString("en")} ${attribute.count === 1 ? "class" : "classes"}`;
    const start = rows.length ? `: ${classes[first[0]]}${rows.length > 1 ? ", …" : ""}` : "";
    const chips = first.map((row) =>
      attribute.added.includes(row)
        ? element("span", { className: "chip added", title: "added by optimisation" }, `+ ${classes[row]}`)
        : element("span", { className: "chip" }, classes[row]),
    );
    const rest = attribute.count > rows.length ? [element("p", {}, `These are the ${rows.length} strongest.`)] : [];
    return element("details", {}, element("summary", {}, total + start), ...chips, ...rest);
  }

  function card(attribute) {
    const header = element("header", {}, element("h3", {}, attribute.name));
    const node = element("article", { className: "card attribute" }, header);
    if (attribute.auc != null) {
      const bar = element("span", { className: "bar" }, element("i", { style: `width:${attribute.auc}%` }));
      bar.append(element("b", { style: "left:50%" }));
      header.append(element("span", { className: "source" }, `AUC ${attribute.auc.toFixed(0)}`), bar);
    } else if (order.querySelector("[value=best]")) {
      const title = "All the test images have this attribute, or none has.";
      header.append(element("span", { className: "source", title }, "not testable"));
    }
    if (attribute.photos?.length) node.append(element("div", { className: "photos" }, ...attribute.photos.map(photo)));
    for (const [sentence, row] of attribute.quotes ?? []) {
      const quote = element("q", {}, ...marked(sentence, attribute.name));
      node.append(element("p", {}, element("cite", {}, classes[row]), " ", quote));
    }
    if (attribute.classes) node.append(classList(attribute));
    return node;
  }

  function extend(cards) {
    list.append(...found.slice(list.children.length, list.children.length + cards).map(card));
    more.hidden = list.children.length >= found.length;
  }

  function update() {
    const query = folded(search.value);
    hits = classKeys.map((key) => query !== "" && key.includes(query));
    const closeness = ({ name, classes: rows = [] }) =>
      [folded(name) === query, folded(name).includes(query), rows.some((row) => hits[row])].indexOf(true);
    found = attributes
      .map((attribute) => [closeness(attribute), attribute])
      .filter(([rank]) => rank >= 0)
      .sort(([a, first], [b, second]) => a - b || orders[order.value](first, second))
      .map(([, attribute]) => attribute);
    const total = `${attributes.length.toLocaleString("en")} attributes`;
    count.textContent = query ? `${found.length.toLocaleString("en")} of ${total}` : total;
    list.replaceChildren();
    extend(PAGE);
  }

  search.addEventListener("input", update);
  order.addEventListener("change", update);
  more.addEventListener("click", () => extend(4 * PAGE));
  update();
}

for (const button of document.querySelectorAll(".unfold")) {
  button.addEventListener("click", () => {
    for (const row of button.parentElement.querySelectorAll("tr[hidden]")) row.hidden = false;
    button.remove();
  });
}
for (const quote of document.querySelectorAll("q[data-word]")) {
  quote.replaceChildren(...marked(quote.textContent, quote.dataset.word));
}
const glossary = JSON.parse(document.getElementById("glossary").textContent);
if (glossary) showVocabulary(glossary);
