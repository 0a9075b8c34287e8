import { $, $$, link } from "./common.js";
import { Viewer, parseRegion } from "./viewer.js";

const LARGEST = 8192;

function start(root) {
  const { page, region } = $(".desk").dataset;
  const viewer = new Viewer(root);
  const field = $("[name=region]");
  viewer.extent = JSON.parse(region);
  let size;

  function load() {
    const view = $("[name=view]:checked").value;
    $("#legend").hidden = view !== "kept";
    viewer.image.src = link("/api/picture", { page, view, size });
  }

  for (const choice of $$("[name=view]")) choice.onchange = load;
  viewer.onstretch = (width) => {
    if (size || width >= viewer.extent[2]) return;
    size = LARGEST;
    load();
  };
  viewer.onselect = (chosen) => {
    field.value = chosen.join(",");
    $(".primary", field.form).focus();
  };
  field?.addEventListener("input", () => viewer.mark(parseRegion(field.value)));
}

$$(".viewer").forEach(start);
