// What every page does: calls to the API, notices, filters, suggestions, and forms that save.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function link(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The workbench does not answer.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? response.statusText);
}

export async function save(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

function notify(text, failed, ...buttons) {
  const notice = $("#notice");
  const close = element("button", { textContent: "Close", onclick: () => notice.replaceChildren() });
  notice.replaceChildren(element("bdi", { textContent: text }), ...buttons, close);
  notice.classList.toggle("failed", failed);
}

// Runs `work` with `target` dimmed, and says so if it fails.
export async function busy(target, work) {
  $("#notice.failed")?.replaceChildren();
  target.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    notify(error.message, true);
  } finally {
    target.ariaBusy = null;
  }
}

// Goes to `url`, where a notice will offer to undo the finding.
export function announce({ id, summary, undone }, url = location.href) {
  sessionStorage.setItem("finding", JSON.stringify({ id, summary, undone }));
  location.assign(url.split("#")[0]);
}

function showAnnounced() {
  const finding = JSON.parse(sessionStorage.getItem("finding"));
  sessionStorage.removeItem("finding");
  if (!finding) return;
  if (finding.undone) return notify(`Undone: ${finding.summary}`, false);
  const undo = element("button", { textContent: "Undo" });
  undo.onclick = () => busy(undo, async () => announce(await save(`/api/findings/${finding.id}/undo`)));
  notify(finding.summary, false, undo);
}

for (const form of $$("form[data-post]")) {
  form.onsubmit = (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const fields = new FormData(form);
    const body = { ...Object.fromEntries(fields), pages: fields.getAll("pages") };
    busy(form, async () => announce(await save(form.dataset.post, body)));
  };
}

for (const form of $$("form:has([data-column])")) {
  form.addEventListener("formdata", ({ formData }) => {
    const chosen = $$("[data-column]", form).filter((field) => field.value);
    const where = Object.fromEntries(chosen.map((field) => [field.dataset.column, field.value]));
    formData.set("where", chosen.length ? JSON.stringify(where) : "");
  });
}

for (const field of $$("[data-suggests]")) {
  let timer;
  const suggest = async () => {
    const response = await fetch(link("/api/pages", { text: field.value, status: "indexed", limit: 12 }));
    const { pages = [] } = await response.json();
    field.list.replaceChildren(...pages.map(({ page }) => element("option", { value: page })));
  };
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, 150);
  });
}

showAnnounced();
