// ---- The photos, and a card for each class

const { classes, photos, attributes } = JSON.parse(byId("data").textContent);

function showPhoto(photo, show) {
  const truth = classes[photo.truth]?.shown;
  const standings = {
    wrong: () => verdictBadge("wrong", `wrong: it is ${truth}`),
    right: () => verdictBadge("right"),
    labelled: () => verdictBadge("labelled", `labelled: ${truth ?? "none of the classes"}`),
  };
  const standing = photo.standing && (standings[photo.standing]?.() ?? verdictBadge(photo.standing));
  const ranked = photo.classes.map((entry) => ({ ...entry, ...classes[entry.row] }));
  show({ url: photo.url, name: photo.name, notes: [element("p", {}, standing)], classes: ranked });
}

// Return a function that makes the tile of one of these photos. In the enlarged view, arrows lead through all of them.
function tilesOf(own, describe = () => []) {
  return (photo) =>
    button(
      "thumb",
      () => viewer.open(own, own.indexOf(photo), showPhoto),
      photo.url ? element("img", { src: photo.url, alt: "" }) : element("span", { className: "missing" }, "No picture"),
      describe(photo),
      element("span", { className: "caption", title: photo.name }, fileName(photo.name)),
    );
}

const weakestFirst = (a, b) => classes[a.truth].accuracy - classes[b.truth].accuracy || a.truth - b.truth;
const mistakes = photos.filter(({ standing }) => standing === "wrong").sort(weakestFirst);
const unsorted = photos.filter(({ place }) => place !== null);
const guessOf = (photo) => classes[photo.classes[0].row].shown;
const caption = (...text) => element("span", { className: "caption strong" }, text);

function classCard(entry) {
  const { row, shown, text, credits, accuracy, facts, advice, counts } = entry;
  const opener = (own, label) => own.length > 0 && button("link", () => viewer.open(own, 0, showPhoto), label);
  const wrong = mistakes.filter(({ truth }) => truth === row);
  const sorted = unsorted.filter(({ place }) => place === row);
  const total = Object.values(counts ?? {}).reduce((sum, count) => sum + count, 0);
  const isKnown = ({ truth, standing }) => truth === row && standing !== "wrong";
  const bySureness = sorted.toSorted((a, b) => b.classes[0].score - a.classes[0].score);
  const own = [...new Set([...photos.filter(isKnown), ...wrong, ...bySureness])].filter(({ url }) => url);
  const tone = advice ? "wrong" : "right";
  const tag = ({ standing }) => standing !== "labelled" && standing !== "right" && verdictBadge(standing, standing === "wrong" ? "missed" : standing);
  return element(
    "article",
    { className: "card class" },
    element("header", {}, element("h3", {}, shown), accuracy !== null && verdictBadge(tone, `${Math.round(accuracy)}% right`)),
    own.length > 0 && element("div", { className: "photos" }, own.slice(0, 3).map(tilesOf(own, tag))),
    element("p", {}, facts),
    counts && verdictBar(counts),
    advice && element("p", { className: "caution" }, advice),
    text && element("p", { className: "description", tabIndex: 0 }, text),
    creditLine(credits),
    element("p", { className: "links" }, opener(wrong, `See ${counted(wrong.length, "mistake")}`), opener(sorted, sorted.length < total ? `See ${sorted.length} of the new photos` : `See ${counted(total, "new photo")}`)),
  );
}

// Show the items that a search box finds, and say how many they are.
function searchable(id, noun, search, show) {
  const [input, total] = [byId(`${id}-search`), search("").length];
  const update = () => {
    const found = search(input.value);
    byId(`${id}-count`).textContent = `${input.value.trim() ? `${number(found.length)} of ` : ""}${counted(total, ...noun)}`;
    show(byId(`${id}-list`), found);
  };
  for (const control of input.parentElement.querySelectorAll("input, select")) control.oninput = update;
  update();
}

if (byId("class-list")) {
  const weakest = classes.toSorted((a, b) => (a.accuracy ?? 101) - (b.accuracy ?? 101) || Boolean(b.advice) - Boolean(a.advice));
  const search = searcher(weakest, ({ shown }) => shown, ({ text }) => text);
  searchable("class", ["class", "classes"], search, (list, found) => unfolding(list, found, classCard, 6));
  for (const link of document.querySelectorAll("a[data-class]")) {
    link.onclick = () => {
      byId("class-search").value = link.dataset.class;
      byId("class-search").oninput();
    };
  }
}

if (byId("mistake-list")) {
  const describe = (photo) => [caption(classes[photo.truth].shown), element("span", { className: "caption taken" }, `taken for ${guessOf(photo)}`)];
  const search = searcher(mistakes, (photo) => classes[photo.truth].shown, (photo) => `${guessOf(photo)} ${photo.name}`);
  searchable("mistake", ["mistake"], search, (list, found) => unfolding(list, found, tilesOf(found, describe), 12));
}

if (byId("new-list")) {
  const placeOf = ({ place }) => classes[place]?.shown ?? "None of the classes";
  const describe = (photo) => [verdictBadge(photo.standing), caption(placeOf(photo))];
  const search = searcher(unsorted, placeOf, ({ name }) => name);
  const ofVerdict = (query) => search(query).filter(({ standing }) => standing.startsWith(byId("new-verdict").value));
  searchable("new", ["photo"], ofVerdict, (list, found) => unfolding(list, found, tilesOf(found, describe), 12, false));
}
