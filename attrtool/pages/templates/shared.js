"use strict";

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
// A probability is never shown as certain.
const percent = (share) => (share < 0.005 ? "<1%" : share > 0.995 ? ">99%" : `${Math.round(100 * share)}%`);
const fileName = (path) => path.split("/").at(-1);

// Names and sentences enter a page only here, as text nodes and properties. Children that are false are left out.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

function bar(share) {
  return element("span", { className: "bar" }, element("i", { style: `width:${100 * share}%` }));
}

// ---- Searching

function searchWords(text) {
  const bare = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/['’]s\b|['’]/g, "");
  return bare.replace(/gray/g, "grey").match(/[\p{L}\p{N}]+/gu) ?? [];
}

// Whether one letter more, less, changed or swapped is all that sets two words apart.
function isTypo(a, b) {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const rest = (skipA, skipB) => a.slice(same + skipA) === b.slice(same + skipB);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[same] === b[same + 1] && a[same + 1] === b[same] && rest(2, 2));
}

// Return a function from a query to the items that match it, the best first. Word order, case, accents, hyphens and
// possessives don't count. A name beats the other text, and typing errors are allowed for only if nothing else matches.
function searcher(items, nameOf, textOf = () => "") {
  const keys = items.map((item) => ({ item, name: searchWords(nameOf(item)), text: searchWords(textOf(item)) }));
  return (query) => {
    const wanted = searchWords(query);
    if (!wanted.length) return query.trim() ? items.filter((item) => nameOf(item).includes(query.trim())) : items;
    const has = (words, test) => wanted.every((word) => words.some((own) => test(own, word)));
    const starts = (own, word) => own.startsWith(word);
    const nearly = (own, word) => starts(own, word) || (word.length > 3 && isTypo(own, word));
    const passing = (...tests) => [...new Set(tests.flatMap((test) => keys.filter(test)))].map(({ item }) => item);
    const found = passing(
      ({ name }) => name.join("") === wanted.join(""),
      ({ name }) => has(name, starts),
      ({ name }) => name.join("").includes(wanted.join("")),
      ({ name, text }) => has([...name, ...text], starts),
    );
    return found.length ? found : passing(({ name }) => has(name, nearly), ({ text }) => has(text, nearly));
  };
}

// ---- Classes and reasons

// A sentence may have other forms of a phrase's words, so this goes by how words start.
function marked(sentence, phrases) {
  const words = phrases.flatMap(searchWords).filter((word) => !/^(a|an|the|and|or|of|on|in|to|with|is)$/.test(word));
  const starts = words.map((word) => (word.length > 4 ? word.replace(/(ing|ies|ed|es|[esy])$/, "") : word));
  return sentence.split(/([\p{L}\p{M}]+)/u).map((part) => {
    const [word = ""] = searchWords(part);
    const same = starts.some((start) => word.startsWith(start) && word.length <= start.length + 3);
    return same ? element("mark", {}, part) : part;
  });
}

function creditLine(credits) {
  const each = credits.map(({ title, url, licence }) => [
    url ? element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, title || url) : title,
    licence && ` (${licence})`,
  ]);
  const parts = each.flatMap((credit, place) => [place ? "; " : "Text from ", ...credit]);
  return parts.length > 0 && element("p", { className: "source credit" }, parts);
}

const VERDICTS = ["labelled", "sure", "doubtful", "unknown"];

function verdictBadge(verdict, text = verdict) {
  return element("span", { className: `badge ${verdict}` }, text);
}

// How many photos have each verdict, as one bar.
function verdictBar(counts) {
  const part = (verdict) => element("i", { className: verdict, style: `flex:${counts[verdict] ?? 0}` });
  return element("span", { className: "bar verdicts" }, VERDICTS.map(part));
}

function verdictLegend(counts) {
  const entry = (verdict) =>
    element("li", { className: verdict }, element("b", {}, number(counts[verdict] ?? 0)), ` ${verdict}`);
  return element("ul", { className: "legend" }, VERDICTS.map(entry));
}

const EVIDENCE = {
  "remaining attributes": "its description",
  sentences: "its description read as a whole",
  name: "its name",
  examples: "labelled photos",
  folder: "similar photos in the folder",
  "non-semantic": "looks that no word names",
  constant: "its odds in general",
};

function reasonRow(label, share, isFor, verdict, ...more) {
  const word = element("span", { className: "source" }, verdict);
  return element("li", { className: isFor ? "" : "against" }, label, bar(share), word, more);
}

// The phrases that speak for a class and against it, with their sentences. A bar says how clearly the photo shows one.
function phraseList({ because = [], against = [], neighbours = [] }) {
  const phrase = ({ attribute, presence, sentence, region }, place) =>
    reasonRow(
      element("b", {}, region && element("span", { className: "pin" }, `${place + 1}`), attribute),
      presence,
      place < because.length,
      presence < 0.25 ? "not seen" : presence < 0.5 ? "faint" : "seen",
      sentence && sentence !== attribute && element("q", {}, marked(sentence, [attribute])),
    );
  const alike = neighbours.map(({ image }) => fileName(image)).join(", ");
  const nearest = alike && element("li", { className: "alike source" }, `Its most similar labelled photos: ${alike}`);
  return element("ul", { className: "reasons" }, [...because, ...against].map(phrase), nearest);
}

// How much each kind of evidence favours a class over a rival. Only such differences decide an answer.
function comparison(entry, rival) {
  const weight = ({ because = [], other = {} }, kind) =>
    (kind === "remaining attributes" ? because : []).reduce((sum, { contribution }) => sum + contribution, other[kind] ?? 0);
  const gaps = Object.keys(EVIDENCE).map((kind) => [kind, weight(entry, kind) - weight(rival, kind)]);
  const most = Math.max(1, ...gaps.map(([, gap]) => Math.abs(gap)));
  const rows = gaps
    .filter(([, gap]) => Math.abs(gap) >= 0.02 * most)
    .sort(([, a], [, b]) => b - a)
    .map(([kind, gap]) => reasonRow(element("span", {}, EVIDENCE[kind]), Math.abs(gap) / most, gap > 0, gap > 0 ? "for" : "against"));
  return rows.length ? [element("h3", {}, `Compared with ${rival.shown}`), element("ul", { className: "reasons" }, rows)] : [];
}

// ---- The enlarged photo

function regionMarks({ because = [] }) {
  const places = new Map(); // reasons in one place share a frame, or their numbers would hide each other
  because.forEach(({ region }, place) => region && places.set(`${region}`, [...(places.get(`${region}`) ?? []), place + 1]));
  return [...places].map(([region, pins]) => {
    const [left, top, right, bottom] = region.split(",").map((share) => 100 * share);
    const style = `left:${left}%;top:${top}%;width:${right - left}%;height:${bottom - top}%`;
    return element("span", { className: "region", style }, pins.map((pin) => element("span", { className: "pin" }, `${pin}`)));
  });
}

// A photo at its own proportions, as large as its container allows, so that marks can be placed by shares of it.
function framedPhoto(url, name) {
  const image = element("img", { src: url, alt: name, draggable: false });
  const frame = element("span", { className: "frame" }, image);
  image.onload = () => frame.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
  image.onerror = () => fill(frame, element("span", { className: "lost" }, "This photo can't be opened."));
  return frame;
}

// Shows photos one at a time. `load(item, show)` calls `show` with { url, name, notes, classes }, as often as it learns
// more. A class has `shown`, `score`, its reasons and `credits`.
const viewer = {
  open(items, place, load) {
    Object.assign(this, { items, load });
    this.go(place);
    byId("viewer").showModal();
    byId("viewer-close").focus();
  },

  go(place) {
    if (place < 0 || place >= this.items.length) return;
    const visit = (this.visit = { place, chosen: 0 });
    byId("viewer-back").hidden = byId("viewer-on").hidden = this.items.length < 2;
    this.load(this.items[place], (photo) => visit === this.visit && this.show(photo));
  },

  show(photo) {
    const { url, name, notes = [], classes = [] } = photo;
    const { visit } = this;
    visit.frame ??= url ? framedPhoto(url, name) : element("span", {}, element("span", { className: "source" }, "No picture"));
    byId("viewer-name").textContent = name;
    fill(byId("viewer-photo"), visit.frame);
    const details = element("div", {});
    const choose = (place) => {
      visit.chosen = place;
      tabs.forEach((tab, own) => (tab.ariaPressed = `${own === place}`));
      fill(visit.frame, visit.frame.firstChild, regionMarks(classes[place]));
      const [entry, rival] = [classes[place], classes[place ? 0 : 1]];
      const phrases = phraseList(entry);
      const heading = phrases.children.length > 0 && element("h3", {}, `Why ${entry.shown}?`);
      fill(details, rival && comparison(entry, rival), heading, phrases, creditLine(entry.credits));
    };
    const tabs = classes.map(({ shown, score }, place) =>
      button("rank", () => choose(place), element("span", {}, shown), element("b", {}, percent(score))),
    );
    const hadFocus = byId("viewer-facts").contains(document.activeElement);
    fill(byId("viewer-facts"), notes, element("div", { className: "ranks" }, tabs), details);
    if (classes.length) choose(visit.chosen);
    if (hadFocus) (tabs[visit.chosen] ?? byId("viewer-close")).focus();
  },
};

byId("viewer-close").onclick = () => byId("viewer").close();
byId("viewer-back").onclick = () => viewer.go(viewer.visit.place - 1);
byId("viewer-on").onclick = () => viewer.go(viewer.visit.place + 1);
byId("viewer").onkeydown = ({ key }) => {
  if (key === "ArrowLeft" || key === "ArrowRight") viewer.go(viewer.visit.place + (key === "ArrowLeft" ? -1 : 1));
};
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = ({ target }) => target === dialog && dialog.close(); // a click beside it
}
