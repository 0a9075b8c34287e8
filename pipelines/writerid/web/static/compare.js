import { $, $$, busy, element } from "./common.js";
import { Question } from "./question.js";
import { Viewer } from "./viewer.js";

const question = new Question($("#question"), compare);
const [evidence, report] = [$("#evidence"), $("#report")];
let latest;

function compare() {
  const asked = (latest = question.fix());
  if (!asked.page || !asked.other) return question.form.elements[asked.page ? "other" : "page"].focus();
  report.hidden = true;
  busy(evidence, async () => {
    const html = await (await asked.ask("/evidence")).text();
    if (asked !== latest) return;
    evidence.innerHTML = html; // The server's template has escaped every name in it.
    for (const root of $$(".viewer", evidence)) new Viewer(root);
    report.hidden = false;
  });
}

report.onclick = () =>
  busy(report, async () => {
    const href = URL.createObjectURL(await (await latest.ask("/api/report")).blob());
    element("a", { href, download: "comparison.html" }).click();
  });

// A search for an image hands it on to the comparisons that it opens.
const { page, other } = question.form.elements;
if (!page.value && window.opener?.queryImage) question.hold(window.opener.queryImage);
if (page.value || other.value) compare();
