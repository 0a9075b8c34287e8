// A form about a page of the store or an image. The image stays in the browser, and is sent anew
// with each request.

import { $, call, link } from "./common.js";

export class Question {
  file = null;

  // `onask` is called when the form is sent or an image is chosen.
  constructor(form, onask) {
    this.form = form;
    for (const [name, value] of new URLSearchParams(location.search)) {
      const field = form.elements.namedItem(name);
      if (field?.type === "checkbox") field.checked = true;
      else if (field) field.value = value;
    }
    const choose = (file) => {
      if (!file) return;
      this.#forget();
      this.hold(file);
      onask();
    };
    const chooser = $("[type=file]", form);
    chooser.onchange = () => {
      choose(chooser.files[0]);
      chooser.value = "";
    };
    form.elements.page.addEventListener("input", () => this.#forget());
    form.onsubmit = (event) => {
      event.preventDefault();
      onask();
    };
    for (const type of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(type, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", type === "dragover");
        if (type === "drop") choose(event.dataTransfer.files[0]);
      });
    }
  }

  hold(file) {
    this.file = file;
    this.form.elements.page.value = file.name;
  }

  #forget() {
    this.file = null;
    this.form.elements.region.value = this.form.elements.frame.value = "";
  }

  // The question as it stands now, which is also put in the address bar.
  fix() {
    const fields = Object.fromEntries(new FormData(this.form));
    const { file } = this;
    history.replaceState(null, "", link(location.pathname, { ...fields, page: !file && fields.page }));

    async function ask(path, more = {}) {
      const { page, region, frame, ...rest } = { ...fields, ...more };
      if (!file) return call(link(path, { ...rest, page: region ? `${page}@${region}` : page }));
      const limit = Number(document.body.dataset.uploadLimit);
      if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit >> 20} MiB.`);
      return call(link(path, { ...rest, name: file.name, region, frame }), { method: "POST", body: file });
    }

    return { ...fields, file, ask };
  }
}
