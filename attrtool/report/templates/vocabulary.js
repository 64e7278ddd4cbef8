// ---- A card for each attribute

function classList({ count, classes: rows, added }) {
  const names = rows.map((row) => classes[row].shown);
  const start = rows.length ? `: ${names[0]}${rows.length > 1 ? ", …" : ""}` : "";
  const chips = rows.map((row, place) =>
    added.includes(row)
      ? element("span", { className: "chip added", title: "added by optimisation" }, `+ ${names[place]}`)
      : element("span", { className: "chip" }, names[place]),
  );
  const rest = count > rows.length && element("p", {}, `These are the ${rows.length} strongest.`);
  return element("details", {}, element("summary", {}, counted(count, "class", "classes") + start), chips, rest);
}

function attributeCard(attribute) {
  const { name, auc = null, quotes = [], photos: best = [] } = attribute;
  const own = best.map(([place]) => photos[place]);
  const describe = (photo) => [best[own.indexOf(photo)][1] && verdictBadge("right", "described so"), caption(classes[photo.truth]?.shown)];
  const quote = ([sentence, row]) =>
    element("div", {}, element("cite", {}, classes[row].shown), " ", element("q", {}, marked(sentence, [name])), creditLine(classes[row].credits));
  return element(
    "article",
    { className: "card attribute" },
    element("header", {}, element("h3", {}, name), auc !== null && element("span", { className: "source" }, `AUC ${auc.toFixed(0)}`)),
    own.length > 0 && element("div", { className: "photos" }, own.map(tilesOf(own, describe))),
    quotes.map(quote),
    attribute.classes && classList(attribute),
  );
}

if (byId("attribute-list")) {
  const orders = {
    chosen: () => 0,
    best: (a, b) => (b.auc ?? -1) - (a.auc ?? -1),
    worst: (a, b) => (a.auc ?? 101) - (b.auc ?? 101),
    shared: (a, b) => b.count - a.count,
    name: (a, b) => a.name.localeCompare(b.name),
  };
  const byName = searcher(attributes, ({ name }) => name);
  const byClass = searcher(classes, ({ shown }) => shown);
  const search = (query) => {
    const rows = new Set(byClass(query).map(({ row }) => row));
    const ofClasses = attributes.filter((attribute) => attribute.classes?.some((row) => rows.has(row)));
    return [...new Set([...byName(query), ...ofClasses])].sort(orders[byId("attribute-order").value]);
  };
  searchable("attribute", ["attribute"], search, (list, found) => unfolding(list, found, attributeCard, 6, false));
}
