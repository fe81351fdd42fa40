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
