// ---- The views, the progress and the keys

const VIEWS = { questions, gallery, finish };
let view = null;

async function openView(name) {
  view = Object.hasOwn(VIEWS, name) ? name : "questions";
  history.replaceState(null, "", `#${view}`);
  for (const id in VIEWS) byId(id).hidden = id !== view;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  VIEWS[view].update(overview);
  await VIEWS[view].load();
}

function showOverview() {
  const { counts, accuracy, fewestChecks, learning } = overview;
  fill(byId("progress"), verdictBar(counts), verdictLegend(counts));
  const [figure, meaning] = accuracy.estimate
    ? [`About ${whole(accuracy.estimate.accuracy)} right`, `${whole(accuracy.estimate.low)} to ${whole(accuracy.estimate.high)} of the rest`]
    : ["Accuracy not known yet", `${accuracy.checks} of ${fewestChecks} random checks`];
  fill(byId("accuracy"), element("b", {}, figure), element("span", { className: "source" }, meaning));
  byId("accuracy").hidden = !accuracy.estimate && (accuracy.checks >= fewestChecks || counts.labelled === overview.total);
  byId("learning").textContent = learning ? "Learning…" : "";
  VIEWS[view]?.update(overview);
}

// Ask again soon while the model is learning, and now and then for what other tabs did.
async function refreshOverview() {
  const turn = (refreshOverview.turn = {});
  try {
    const latest = await get("status");
    if (turn !== refreshOverview.turn) return;
    showProblem(latest.problem || act.problem || "");
    if (JSON.stringify(latest) !== JSON.stringify(overview)) {
      overview = latest;
      showOverview();
    }
  } catch (error) {
    showProblem(error.message);
  }
  setTimeout(() => turn === refreshOverview.turn && refreshOverview(), overview?.learning ? 400 : 4000);
}

byId("undo").onclick = () =>
  act(async () => {
    const { question } = await steps.undo();
    questions.again = question;
    if (question) await openView("questions");
    else if (view === "gallery") await gallery.load(gallery.name, { keepPlace: true, wait: true });
  });

for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = (event) => {
    event.preventDefault();
    act(() => openView(link.hash.slice(1)));
  };
}

// A key presses the visible control that shows it.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox])");
  if (!view || isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  if (view === "gallery" && gallery.press(key)) return event.preventDefault();
  const control = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key && !node.closest("[hidden]"));
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.select();
  else if (!event.repeat) control.click(); // a key that is held down must not answer photos unseen
});

steps.keep(steps.all);
refreshOverview().then(() => overview && act(() => openView(location.hash.slice(1))));
