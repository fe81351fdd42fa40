// Draws the cards that the filter asks for. Text only ever enters the page as text nodes.
"use strict";

const PAGE = 20;

const { cards, pictures, causes } = JSON.parse(document.getElementById("data").textContent);
const [filter, list, count, more] = ["filter", "cards", "count", "more"].map((id) => document.getElementById(id));
let waiting = [];
let drawn; // the filter that the list answers to

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

function picture({ number, t, shows, box }) {
  const caption = `${t} s${shows ? ", shows the truth" : ""}`;
  const frame = element("div", { className: "frame" }, element("img", { src: pictures[number], alt: caption }));
  if (box.length) {
    const [left, top, right, bottom] = box;
    const inset = `inset: ${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    frame.append(element("div", { className: "box", style: inset }));
  }
  return element("figure", { className: shows ? "shows" : "" }, frame, element("figcaption", {}, caption));
}

function gallery(shown) {
  return element("div", { className: "pictures" }, shown.map(picture));
}

function listing(title, lines) {
  const items = lines.map((line) => element("li", {}, line));
  return lines.length ? [element("h4", {}, title), element("ul", {}, items)] : [];
}

function material({ lines, timeline, pictures }, title) {
  const seen = pictures.length ? [element("h4", {}, `${title}: pictures`), gallery(pictures)] : [];
  return [...seen, ...listing(`${title}: entries`, lines), ...listing(`${title}: timeline`, timeline)];
}

function reply(said) {
  const summary = element(
    "summary",
    {},
    element("b", { className: said.missed ? "wrong" : "right" }, `${said.missed ? "✗" : "✓"} ${said.strategy}`),
    said.answer.join("; ") || "no answer",
    element("small", {}, [said.status, said.cause && `${said.cause}: ${causes[said.cause]}`].filter(Boolean).join(" · ")),
  );
  const unread = material(said.unread, "Written, not retrieved");
  const read = material(said.read, "Retrieved");
  return element(
    "details",
    { className: "reply" },
    summary,
    said.message && [element("h4", {}, "Reasoning"), element("p", {}, said.message)],
    unread.length && element("div", { className: "unread" }, unread),
    read.length ? read : element("p", {}, element("small", {}, "It retrieved no line and no picture.")),
  );
}

function card(asked) {
  const about = [asked.episode, asked.id, asked.family, asked.kind, asked.t !== null && `asked at ${asked.t} s`];
  const text = element(
    "div",
    {},
    element("small", {}, about.filter(Boolean).join(" · ")),
    element("h3", {}, asked.query),
    element("p", { className: "truth" }, element("b", {}, "Truth: "), asked.truth.join("; ") || "nothing"),
    asked.replies.map(reply),
  );
  return element("article", { className: "card" }, text, gallery(asked.proofs));
}

function fits(field, value) {
  return ["", value].includes(filter.elements[field].value);
}

function isSought(said) {
  return said.missed && fits("strategy", said.strategy) && fits("cause", said.cause);
}

function showMore() {
  list.append(...waiting.splice(0, PAGE).map(card));
  more.hidden = !waiting.length;
}

function refresh() {
  const words = filter.elements.words.value.toLowerCase().split(/\s+/);
  const mentions = ({ query, truth, kind, episode, id }) => {
    const text = [query, ...truth, kind, episode, id].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  waiting = cards.filter((asked) => fits("family", asked.family) && mentions(asked) && asked.replies.some(isSought));
  count.textContent = `${waiting.length} of ${cards.length} cards`;
  drawn = chosen();
  list.replaceChildren();
  showMore();
}

function chosen() {
  return new URLSearchParams(new FormData(filter)).toString();
}

// The filter is kept in the address, so Back, a reload and a copied link all show the cards that it names.
function restore() {
  filter.reset();
  for (const [name, value] of new URLSearchParams(location.search)) {
    const field = filter.elements.namedItem(name);
    if (field) field.value = value;
  }
  if (drawn !== chosen()) refresh();
}

filter.addEventListener("input", () => {
  refresh();
  history.replaceState(null, "", `?${drawn}${location.hash}`);
});
filter.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", showMore);
addEventListener("popstate", restore);
addEventListener("pageshow", restore);
restore();
