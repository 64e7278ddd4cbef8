// ---- One photo at a time. A question never changes while it is on the screen, so a key means what it showed.

const questions = {
  current: null,
  checksLeft: 0, // of a round of random checks that was asked for
  again: null, // a question to return to, after an undo

  async load() {
    const { again } = this;
    this.again = null;
    const { question } = again
      ? await get(`question/${again.id}`, again.random ? { random: 1 } : {})
      : await get("question", this.checksLeft ? { checks: 1 } : {});
    this.current = question;
    byId("asked").hidden = byId("answers").hidden = !question;
    byId("no-question").hidden = Boolean(question);
    if (question) this.show(question);
    else this.checksLeft = 0;
    byId("questions").focus({ preventScroll: true });
    scrollTo(0, 0);
  },

  show({ id, name, random, verdict, shots, classes }) {
    const purpose = random
      ? verdictBadge("unknown", this.checksLeft ? `Random check, ${this.checksLeft} to go` : "Random check")
      : verdictBadge("labelled", "Teaches the most");
    purpose.title = random ? "Drawn at random, to measure the accuracy" : "The model expects to learn most from this photo";
    fill(byId("asked-about"), purpose, element("span", { className: "source name", title: name }, fileName(name)));
    fill(byId("asked-photo"), framedPhoto(photoAddress(id, "large"), name), element("span", { className: "hint" }, "Enlarge ", element("kbd", {}, "Z")));
    const shot = (own) =>
      element(
        "label",
        { className: "thumb" },
        element("input", { type: "checkbox", checked: true, value: own }),
        element("img", { src: photoAddress(own), alt: "Give this shot the same answer", loading: "lazy" }),
      );
    const note = `Your answer also goes to ${counted(shots.length, "more shot")}. Untick any that shows something else.`;
    fill(byId("shots"), shots.length > 0 && [element("p", { className: "source" }, note), element("div", {}, shots.map(shot))]);
    const foreign = verdict === "unknown" && element("p", { className: "caution" }, "It looks like none of your classes.");
    fill(byId("choices"), foreign, classes.map((entry, place) => this.choice(entry, place)));
    byId("choices").scrollTop = 0;
    // With more classes than choices, "these" could be taken for the choices alone.
    byId("none").firstChild.data = overview.classes.length - 1 > classes.length ? "None of my classes " : "None of these ";
  },

  choice({ name, score, because = [], against = [], description, examples }, place) {
    if (score < 0.01) because = against = []; // ticks would lend weight to a class that the model has ruled out
    const answer = button(
      "answer",
      () => this.answer(name),
      element("kbd", {}, `${place + 1}`),
      element("b", {}, shownName(name)),
      bar(score),
      element("span", { className: "score" }, percent(score)),
    );
    answer.dataset.key = place + 1;
    const chip = (className, title) => ({ attribute, sentence }) =>
      element("span", { className, title: sentence ? `${title}: ${sentence}` : title }, attribute);
    const chips = [...because.slice(0, 3).map(chip("chip for", "Speaks for it")), ...against.slice(0, 1).map(chip("chip against", "Speaks against it"))];
    const phrases = because.slice(0, 3).map(({ attribute }) => attribute);
    return element(
      "article",
      { className: "card choice" },
      answer,
      element("div", { className: "why" }, chips.length > 0 && element("p", { className: "chips" }, chips), folding(description, phrases), creditLine(description.credits)),
      exampleStrip(examples),
    );
  },

  answer(name) {
    const shots = [...byId("shots").querySelectorAll(":checked")].map(({ value }) => Number(value));
    act(async () => {
      await saveLabel([this.current.id, ...shots], name, this.current);
      const roundIsOver = this.current.random && this.checksLeft && --this.checksLeft === 0;
      await (roundIsOver ? openView("finish") : this.load());
    });
  },

  async skip() {
    const { id, name, random } = this.current;
    await post("skip", { photo: id });
    steps.add({ question: { id, random }, text: `${fileName(name)} skipped` });
    await this.load();
  },

  update({ skipped, upcoming }) {
    // A camera's photo takes the server a moment to shrink, so the browser asks for it ahead.
    this.ahead = upcoming.map((id) => element("img", { src: photoAddress(id, "large") }));
    byId("unskip").hidden = !skipped;
    byId("unskip").textContent = `Ask the ${counted(skipped, "skipped question")} again`;
  },
};

byId("asked-photo").onclick = () => enlarge([questions.current.id, ...questions.current.shots]);
byId("other").onclick = () => pickClass((name) => questions.answer(name));
byId("none").onclick = () => questions.answer(NONE);
byId("skip").onclick = () => act(() => questions.skip());
byId("unskip").onclick = () => act(() => post("unskip").then(() => questions.load()));
