// The server holds the review. The page shows one item, or one group of duplicates, at a time.

import { call } from "../parts/api.js";
import { element, TagInput } from "../parts/tag-input.js";

const $ = (id) => document.getElementById(id);
const token = location.hash.slice(1);
const number = (value) => value.toLocaleString("en");
const get = (path, params) => call("GET", path, { params, token });
const post = (path, body = {}) => call("POST", path, { body, token });

let state = null;
let keptSpelling = null;
let bestScores = [];
let busy = false;

const typed = new TagInput($("typed"), {
  complete: async (prefix) => (await get("completions", { place: state.current.place, prefix })).tags,
});

function tell(message, isError = false) {
  $("status").textContent = message;
  $("status").classList.toggle("error", isError);
}

// One action at a time, so that a key never decides about an item that is not on the screen yet.
const action = (work) => async () => {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    await work();
  } catch (error) {
    const advice = "Open the whole address that the terminal shows.";
    tell(error.status === 401 ? advice : error.message, true);
  } finally {
    document.body.ariaBusy = busy = false;
  }
};

// Showing

function choice(place, { tag, ticked, isNew, figure = "", notes }) {
  const name = element("span", { className: "name" }, element("bdi", {}, tag));
  if (isNew) name.append(element("span", { className: "new" }, "new"));
  const label = element(
    "label",
    {},
    element("kbd", {}, place < 9 ? place + 1 : "–"),
    element("input", { type: "checkbox", checked: ticked, value: tag }),
    name,
    element("span", { className: "score" }, figure),
    element("span", { className: "why" }, ...notes.map((title) => element("span", { title }, title))),
  );
  return element("li", {}, label);
}

const figureOf = (score) => (score >= 0.005 ? score.toFixed(2) : score?.toExponential(0) ?? "");

function showItem({ title, resource, url, description, tags, proposals, following }) {
  $("title").textContent = title || resource;
  $("address").textContent = url;
  if (/^https?:\/\//i.test(url)) $("address").href = url;
  else $("address").removeAttribute("href");
  $("description").textContent = description;
  $("existing").replaceChildren(...tags.map((tag) => element("bdi", { className: "tag" }, tag)));
  const rows = proposals.map(({ tag, ticked, score, reasons, new: isNew }, place) =>
    choice(place, { tag, ticked, isNew, figure: figureOf(score), notes: reasons }),
  );
  $("proposals").replaceChildren(...rows);
  $("following").replaceChildren(...following.map((text) => element("li", { dir: "auto" }, text)));
  typed.tags = [];
  typed.input.value = "";
}

function showGroup({ tags, done }, kept) {
  keptSpelling = kept ?? tags.find(({ becomes }) => becomes)?.becomes ?? tags[0].tag;
  const rows = tags.map(({ tag, posts, becomes }, place) => {
    const stays = tag === keptSpelling;
    const ticked = stays || !done || kept !== undefined || becomes !== null;
    const count = `${number(posts)} ${posts === 1 ? "item" : "items"}`;
    const row = choice(place, { tag, ticked, notes: [stays ? `${count}, and this name stays` : count] });
    row.querySelector("input").disabled = stays;
    const onclick = () => showGroup(state.current, tag);
    if (!stays) row.append(element("button", { onclick }, "Use this name"));
    return row;
  });
  $("spellings").replaceChildren(...rows);
  $("card").focus({ preventScroll: true });
}

function show(next, message = "") {
  state = next;
  const { view, current } = state;
  const { total, done } = state[view];
  const onItems = view === "items";
  document.querySelector("main").hidden = $("finish").hidden = false;
  $("source").textContent = state.source;
  $("finish").textContent = state.target ? "Save and finish" : "Finish";
  $("finish").title = state.target ? `Write your decisions to ${state.target}` : "";
  for (const name of ["items", "groups"]) {
    const counts = state[name];
    $(`show-${name}`).ariaCurrent = name === view;
    $(`show-${name}`).lastElementChild.textContent = `${number(counts.done)} / ${number(counts.total)}`;
  }
  $("progress").value = total ? done / total : 1;
  $("undo").disabled = !state.can_undo;
  $("open-bulk").hidden = !onItems || done === total;
  $("coming").hidden = !onItems || !current?.following.length;
  $("card").hidden = !current;
  $("nothing").hidden = Boolean(current);
  const none = onItems ? "No item is waiting for tags." : "No tags look like duplicates.";
  $("nothing").textContent = total ? `All are decided. Press “${$("finish").textContent}”.` : none;
  tell(message);
  if (!current) return;

  const marks = [current.private && "private", current.done && "decided"].filter(Boolean);
  $("position").textContent = [`${number(current.place + 1)} of ${number(total)}`, ...marks].join(" · ");
  $("item").hidden = !onItems;
  $("group").hidden = onItems;
  $("accept").firstElementChild.textContent = onItems ? "Accept" : "Merge";
  $("reject").firstElementChild.textContent = onItems ? "Reject all" : "Keep apart";
  $("back").disabled = current.place === 0;
  $("skip").disabled = current.place === total - 1;
  (onItems ? showItem : showGroup)(current);
  $("card").focus({ preventScroll: true });
}

// Deciding

const boxes = () => [...$(state.view === "items" ? "proposals" : "spellings").querySelectorAll("input")];
const valuesOf = (inputs) => inputs.map((input) => input.value);

async function decide(accepting) {
  if (!state.current) return;
  const { place } = state.current;
  const ticked = valuesOf(boxes().filter((box) => accepting && box.checked));
  if (state.view === "groups") {
    const merged = ticked.filter((tag) => tag !== keptSpelling);
    const message = merged.length ? `Merged ${merged.join(", ")} into ${keptSpelling}.` : "Kept apart.";
    return show(await post("merge", { place, kept: keptSpelling, merged }), message);
  }
  typed.commit();
  const accepted = accepting ? [...ticked, ...typed.tags] : [];
  const rejected = valuesOf(boxes()).filter((tag) => !accepted.includes(tag));
  const message = accepted.length ? `Accepted ${accepted.join(", ")}.` : "Rejected.";
  show(await post("decide", { place, accepted, rejected }), message);
}

async function move(step) {
  const place = (state.current?.place ?? state[state.view].total) + step;
  if (place >= 0 && place < state[state.view].total) show(await get("state", { view: state.view, place }));
}

function countBulk() {
  const count = bestScores.filter((score) => score >= $("floor").valueAsNumber).length;
  $("bulk-count").textContent = `${number(count)} of the undecided items would get tags.`;
  $("accept-bulk").disabled = !count;
}

$("accept").onclick = action(() => decide(true));
$("reject").onclick = action(() => decide(false));
$("back").onclick = action(() => move(-1));
$("skip").onclick = action(() => move(1));
$("undo").onclick = action(async () => show(await post("undo"), "Undone."));
$("show-items").onclick = action(async () => show(await get("state", { view: "items" })));
$("show-groups").onclick = action(async () => show(await get("state", { view: "groups" })));
$("floor").oninput = countBulk;
$("close-bulk").onclick = () => $("bulk").close();

$("open-bulk").onclick = action(async () => {
  tell("Scoring the undecided items…");
  const { best, suggested } = await get("scores");
  tell("");
  bestScores = best;
  $("floor").value = Math.floor(suggested * 100) / 100 || suggested;
  countBulk();
  $("bulk").showModal();
});

$("accept-bulk").onclick = action(async () => {
  const before = state.items.done;
  $("bulk").close();
  const next = await post("accept-from", { score: $("floor").valueAsNumber });
  show(next, `Accepted the proposals for ${number(next.items.done - before)} of the items.`);
});

$("finish").onclick = action(async () => {
  await post("finish");
  document.querySelector("main").hidden = $("finish").hidden = $("coming").hidden = true;
  const kept = "Your decisions are kept, and the terminal says how to write them.";
  tell(`${state.target ? "The terminal shows what was written." : kept} You can close this page.`);
  state = null;
});

// The keyboard

const BUTTON_OF_KEY = { Enter: "accept", r: "reject", j: "skip", k: "back", u: "undo", a: "open-bulk" };

document.onkeydown = (event) => {
  const { key, target } = event;
  if (!state || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Enter" && target.matches("button, a")) return;
  if ($("bulk").open) {
    if (key !== "Enter") return;
    $("accept-bulk").click();
  } else if (target === typed.input && key !== "Enter") {
    if (key !== "Escape") return;
    $("card").focus();
  } else if (key === "t") typed.input.focus();
  else if (/^[1-9]$/.test(key)) boxes()[key - 1]?.click();
  else if (key in BUTTON_OF_KEY) {
    // A key that is held down moves on, but never decides about item after item.
    const button = $(BUTTON_OF_KEY[key]);
    if ((!event.repeat || "jk".includes(key)) && button.offsetParent) button.click();
  } else return;
  event.preventDefault();
};

action(async () => show(await get("state")))();
