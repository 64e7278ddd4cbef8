// ---- All photos of a class, to confirm or move many at once. Tiles change only when the user acts.

const TILES_AT_ONCE = 60;
const gallery = {
  name: sessionStorage.getItem("class"),
  listed: [], // the classes that the search leaves
  tiles: [],
  anchor: 0, // where a range starts

  boxes: () => [...byId("tiles").querySelectorAll("input")],

  // Photos that have just lost their label return to their places only once the model has forgotten it, so `wait`.
  async load(name = this.name, { keepPlace = false, wait = false } = {}) {
    const size = ({ counts }) => Object.keys(counts).length;
    const entry = overview.classes.find((own) => own.name === name) ?? overview.classes.find(size);
    const [shown, place] = keepPlace ? [this.boxes().length, this.anchor] : [0, 0];
    const { tiles, description, examples } = await get("gallery", { class: entry.name, ...(wait && { wait }) });
    Object.assign(this, { name: entry.name, tiles, anchor: 0 });
    sessionStorage.setItem("class", entry.name);
    const text = [
      element("h1", {}, entry.shown),
      folding(description),
      creditLine(description.credits),
      !tiles.length && element("p", { className: "caution" }, "No photo has been sorted here."),
    ];
    fill(byId("class-about"), element("div", {}, text), exampleStrip(examples.map((id) => ({ id }))));
    fill(byId("tiles"));
    this.extend(Math.max(shown, TILES_AT_ONCE));
    this.listClasses();
    if (!keepPlace) scrollTo(0, 0);
    byId("class-list").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    (this.boxes()[Math.min(place, tiles.length - 1)] ?? byId("gallery")).focus({ preventScroll: true });
  },

  extend(count) {
    const from = this.boxes().length;
    byId("tiles").append(...this.tiles.slice(from, from + count).map((tile, offset) => this.tile(tile, from + offset)));
    const left = this.tiles.length - this.boxes().length;
    byId("more-tiles").hidden = !left;
    byId("more-tiles").textContent = `Show more (${number(left)} left)`;
    this.showSelection();
  },

  tile({ id, name, verdict, confidence, shots }, place) {
    const box = element("input", { type: "checkbox", tabIndex: place ? -1 : 0, ariaLabel: `${name}, ${verdict}` });
    box.onfocus = () => this.boxes().forEach((other) => (other.tabIndex = other === box ? 0 : -1));
    box.onclick = ({ shiftKey }) => {
      const range = this.boxes().slice(Math.min(place, this.anchor), Math.max(place, this.anchor) + 1);
      if (shiftKey) range.forEach((other) => (other.checked = box.checked));
      this.anchor = place;
      this.showSelection();
    };
    const zoom = Object.assign(button("zoom", () => this.enlarge(place), "Enlarge"), { tabIndex: -1 });
    return element(
      "div",
      { className: "thumb tile", title: name },
      element("img", { src: photoAddress(id), alt: "", loading: "lazy" }),
      box,
      zoom,
      shots.length > 0 && element("span", { className: "count" }, `${shots.length + 1} shots`),
      element("span", { className: "caption" }, verdictBadge(verdict, verdict === "labelled" ? verdict : `${verdict} ${percent(confidence)}`), ` ${fileName(name)}`),
    );
  },

  enlarge(place) {
    enlarge(this.tiles.map(({ id }) => id), place);
  },

  selected() {
    const boxes = this.boxes();
    return this.tiles.filter((_, place) => boxes[place]?.checked);
  },

  photos() {
    return this.selected().flatMap(({ id, shots }) => [id, ...shots]);
  },

  showSelection() {
    const { length } = this.photos();
    for (const id of ["confirm", "move", "reject"]) byId(id).disabled = !length;
    byId("reject").hidden = this.name === NONE;
    byId("unlabel").hidden = !this.selected().some(({ label }) => label);
    byId("selected").textContent = length ? `${counted(length, "photo")} selected` : "";
    fill(byId("select-all"), length ? "Select none " : "Select all shown ", element("kbd", {}, "A"));
  },

  toggleAll() {
    const checked = !this.photos().length;
    this.boxes().forEach((box) => (box.checked = checked));
    this.showSelection();
  },

  label(name) {
    act(async () => {
      await saveLabel(this.photos(), name);
      await this.load(this.name, { keepPlace: true, wait: !name });
    });
  },

  listClasses() {
    const list = byId("class-list");
    const hadFocus = [...list.children].indexOf(document.activeElement);
    this.listed = searcher(overview.classes, ({ shown }) => shown)(byId("class-search").value);
    const row = ({ name, shown, counts }) => {
      const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
      const node = button("", () => act(() => this.load(name)), element("span", {}, shown), element("span", { className: "source" }, number(total)), verdictBar(counts));
      return Object.assign(node, { ariaCurrent: `${name === this.name}`, tabIndex: name === this.name ? 0 : -1 });
    };
    fill(list, this.listed.map(row));
    list.children[hadFocus]?.focus();
  },

  update() {
    this.listClasses();
  },

  // Return whether the key was one of the gallery's own.
  press(key) {
    const boxes = this.boxes();
    const place = boxes.indexOf(document.activeElement);
    const inList = byId("class-list").contains(document.activeElement);
    const columns = getComputedStyle(byId("tiles")).gridTemplateColumns.split(" ").length;
    const step = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
    if (key === "j" || key === "k") {
      const next = this.listed[this.listed.findIndex(({ name }) => name === this.name) + (key === "j" ? 1 : -1)];
      if (next) act(() => this.load(next.name));
    } else if (step && inList) {
      document.activeElement[step > 0 ? "nextSibling" : "previousSibling"]?.focus();
    } else if (step) {
      boxes[place < 0 ? 0 : place + step]?.focus();
    } else if (place >= 0 && (key === "z" || key === "enter")) {
      this.enlarge(place);
    } else {
      return false;
    }
    return true;
  },
};

byId("select-all").onclick = () => gallery.toggleAll();
byId("confirm").onclick = () => gallery.label(gallery.name);
byId("move").onclick = () => pickClass((name) => gallery.label(name));
byId("reject").onclick = () => gallery.label(NONE);
byId("unlabel").onclick = () => gallery.label("");
byId("more-tiles").onclick = () => {
  const first = gallery.boxes().length;
  gallery.extend(TILES_AT_ONCE);
  gallery.boxes()[first].focus();
};
byId("class-search").oninput = () => gallery.listClasses();
byId("class-search").onkeydown = ({ key }) => {
  if (key === "Enter" && gallery.listed.length) act(() => gallery.load(gallery.listed[0].name));
};
