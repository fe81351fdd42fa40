// The pages work without this script.

// Back can bring a page out of the browser's memory with what was last typed into it.
addEventListener("pageshow", (event) => event.persisted && document.querySelector("[role=search]").reset());

addEventListener("keydown", (event) => {
  const way = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
  if (way && isPlain && !event.target.closest("input")) document.querySelector(`a[rel=${way}][href]`)?.click();
});

// Pointing at an object lights it up wherever else it is shown.
for (const kind of ["pointerover", "focusin"]) {
  addEventListener(kind, (event) => {
    const object = event.target.closest?.("[data-object]")?.dataset.object;
    for (const each of document.querySelectorAll("[data-object]")) each.classList.toggle("lit", each.dataset.object === object);
  });
}

const photos = document.querySelector("[type=file]");
photos?.addEventListener("change", () => {
  const [size, most] = [[...photos.files].reduce((sum, file) => sum + file.size, 0), photos.dataset.most];
  photos.setCustomValidity(size > most ? `Choose up to ${most / 1e6} MB of photographs at a time.` : "");
});

// A drag over a picture fills in the box to teach from, and the fields move the box that is drawn.
const drawn = document.querySelector(".drawn");
if (drawn) {
  const [picture, form] = [drawn.parentElement, document.querySelector("#teach form")];
  const size = ["width", "height"].map((side) => +picture.querySelector("img").getAttribute(side));
  const fields = ["x", "y", "width", "height"].map((name) => form.elements[name]);
  const pixel = ({ clientX, clientY }) => {
    const { x, y, width, height } = picture.getBoundingClientRect();
    const shares = [(clientX - x) / width, (clientY - y) / height];
    return shares.map((share, axis) => Math.round(Math.min(Math.max(share, 0), 1) * size[axis]));
  };
  const draw = () => {
    drawn.hidden = false;
    ["left", "top", "width", "height"].forEach((side, at) => (drawn.style[side] = `${(100 * fields[at].value) / size[at % 2]}%`));
  };
  let from;
  form.addEventListener("input", draw);
  picture.addEventListener("dragstart", (event) => event.preventDefault());
  picture.addEventListener("pointerdown", (event) => (from = pixel(event)));
  addEventListener("pointerup", () => (from = undefined));
  picture.addEventListener("pointermove", (event) => {
    const to = pixel(event);
    if (!from || Math.hypot(to[0] - from[0], to[1] - from[1]) < 8) return; // still a click
    picture.setPointerCapture(event.pointerId);
    for (const axis of [0, 1]) {
      fields[axis].value = Math.min(from[axis], to[axis]);
      fields[axis + 2].value = Math.abs(from[axis] - to[axis]);
    }
    draw();
  });
}
