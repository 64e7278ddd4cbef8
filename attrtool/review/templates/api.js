// ---- Talking to the server, and what all views share

const NONE = "(none)";
const TOKEN = new URLSearchParams(location.search).get("token");
let overview = null; // the server's latest status

const address = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;
const photoAddress = (id, size = "small") => address(`photo/${id}/${size}`);
const shownName = (name) => overview.classes.find((entry) => entry.name === name)?.shown ?? name;

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The review has stopped. Your earlier answers are saved: start it again, and open its new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const get = (path, query) => request(address(path, query));
const post = (path, body = {}) => request(address(path), { method: "POST", body: JSON.stringify(body) });

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

// Do one thing at a time. A key that is pressed meanwhile was meant for a photo that is on its way out, so it is dropped.
async function act(action) {
  const main = document.querySelector("main");
  if (main.ariaBusy === "true") return;
  main.ariaBusy = "true";
  try {
    await action();
    act.problem = "";
  } catch (error) {
    showProblem((act.problem = error.message));
  }
  main.ariaBusy = "false";
  refreshOverview();
}

// This tab's own steps, for undoing them. They outlast a reload.
const steps = {
  all: JSON.parse(sessionStorage.getItem(TOKEN) ?? "[]"),

  keep(all, message = all.at(-1)?.text ?? "") {
    this.all = all.slice(-200);
    sessionStorage.setItem(TOKEN, JSON.stringify(this.all));
    byId("undo").disabled = !all.length;
    byId("last").textContent = message;
  },

  add(step) {
    this.keep([...this.all, step]);
  },

  async undo() {
    const step = this.all.at(-1);
    let message = `Undone: ${step.text}`;
    if (step.before) {
      const { restored } = await post("undo", { name: step.name, before: step.before });
      if (restored < Object.keys(step.before).length) message = "Labels that were changed elsewhere since then were kept.";
    } else {
      await post("unskip", { photo: step.question.id });
    }
    this.keep(this.all.slice(0, -1), message);
    return step;
  },
};

// Save a label for some photos. `question` is the one that it answers, if any.
async function saveLabel(photos, label, question) {
  const { name, before } = await post("answer", { photos, name: label, asked: Boolean(question) });
  const what = question && photos.length === 1 ? fileName(question.name) : counted(photos.length, "photo");
  const text = name ? `${what} saved as “${shownName(name)}”` : `${what} left without a label`;
  steps.add({ name, before, text, question: question && { id: question.id, random: question.random } });
}

// Enlarge photos. Reasons come at once, and their places a moment later, since an encoder must look for them.
function enlarge(ids, place = 0) {
  viewer.open(ids, place, async (id, show) => {
    const { visit } = viewer;
    const url = photoAddress(id, "large");
    const showReasons = ({ name, label, verdict, classes, shots = [] }) => {
      const standing = label ? verdictBadge("labelled", `labelled: ${shownName(label)}`) : verdictBadge(verdict);
      const shot = (own) => element("span", { className: "thumb" }, element("img", { src: photoAddress(own), alt: "Another shot" }));
      const notes = [element("p", {}, standing), shots.length > 0 && element("div", { className: "photos shots" }, shots.map(shot))];
      const ranked = classes.map((entry) => ({ ...entry, shown: shownName(entry.name), credits: entry.description.credits }));
      show({ url, name, notes, classes: ranked });
      return classes.length;
    };
    try {
      if (!showReasons(await get(`reasons/${id}`))) return;
      await new Promise((resume) => setTimeout(resume, 250)); // not for photos that are only leafed past
      if (visit === viewer.visit && byId("viewer").open) showReasons(await get(`reasons/${id}`, { regions: 1 }));
    } catch (error) {
      showProblem(error.message);
    }
  });
}

// The start of a description, which opens in full when it is pressed.
function folding({ text }, phrases = []) {
  const node = button("description", () => node.classList.toggle("whole"), element("span", {}, marked(text, phrases)));
  node.title = "Show all of the description";
  return text && node;
}

function exampleStrip(examples) {
  const ids = examples.map(({ id }) => id);
  const thumb = ({ id, guessed }, place) => {
    const title = guessed ? "Not labelled: a photo that the model is sure of" : "A labelled photo of this class";
    const image = element("img", { src: photoAddress(id), alt: title, title });
    return button(guessed ? "thumb guessed" : "thumb", () => enlarge(ids, place), image);
  };
  return ids.length > 0 && element("div", { className: "examples" }, examples.map(thumb));
}
