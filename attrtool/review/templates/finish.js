// ---- Whether to stop, and the results

const whole = (share) => `${Math.round(100 * share)}%`;
const finish = {
  load() {
    byId("finish").focus();
  },

  update({ counts, total, accuracy: { checks, right, estimate }, fewestChecks, checkEvery }) {
    const left = total - (counts.labelled ?? 0);
    const how = `Every ${checkEvery}th question is drawn at random, as a check.`;
    const tally = checks > 0 && ` The model had ${number(right)} of ${counted(checks, "check")} right.`;
    const paragraph = (...text) => element("p", {}, text);
    let parts = [paragraph(`It takes ${counted(fewestChecks - checks, "more check")} to tell. ${how}`, tally)];
    if (!left) {
      parts = [paragraph("Every photo has a label.")];
    } else if (estimate) {
      const { accuracy, low, high } = estimate;
      const range = element("i", { style: `margin-left:${100 * low}%;width:${Math.max(1, 100 * (high - low))}%` });
      parts = [
        element("p", { className: "headline" }, element("b", {}, `About ${whole(accuracy)}`), ` of the ${counted(left, "photo")} without a label are sorted rightly.`),
        element("span", { className: "bar range" }, range, element("b", { style: `left:${100 * accuracy}%` })),
        paragraph(`Very likely it is between ${whole(low)} and ${whole(high)}, so expect about ${counted(Math.round(left * (1 - accuracy)), "mistake")}. `, "More answers raise the figure, and more checks narrow its range."),
        element("p", { className: "source" }, how, tally),
      ];
    } else if (checks >= fewestChecks) {
      parts = [paragraph("The photos without a label are all further shots of those that have one.")];
    }
    fill(byId("estimate"), parts);
    fill(byId("summary"), verdictBar(counts), verdictLegend(counts));
    byId("check").disabled = !left;
  },
};

byId("download").href = address("spreadsheet");
byId("check").onclick = () =>
  act(() => {
    questions.checksLeft = 10;
    return openView("questions");
  });
byId("sort").onclick = () =>
  act(async () => {
    fill(byId("sorted"), "Sorting…");
    const { folder, spreadsheet } = await post("hand-over").finally(() => fill(byId("sorted")));
    fill(byId("sorted"), "The folders are in ", element("code", {}, folder), ", and the spreadsheet is ", element("code", {}, spreadsheet));
  });
