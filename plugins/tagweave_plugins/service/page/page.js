const $ = (id) => document.getElementById(id);
const chosen = new Set();
let newest = 0;

async function call(path, body) {
  const headers = { "Content-Type": "application/json" };
  if ($("token").value) headers.Authorization = `Bearer ${$("token").value}`;
  const method = body ? "POST" : "GET";
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
  if (response.status === 401) $("token-field").hidden = false;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function tell(message, isError = false) {
  $("status").textContent = message;
  $("status").classList.toggle("error", isError);
}

const reporting = (action) => async (event) => {
  try {
    if ($("status").classList.contains("error")) tell("");
    await action(event);
  } catch (error) {
    tell(error.message, true);
  }
};

function post() {
  const filled = ["user", "resource", "title"].filter((id) => $(id).value.trim());
  return { ...Object.fromEntries(filled.map((id) => [id, $(id).value])), tags: [...chosen] };
}

function chip(tag) {
  const button = Object.assign(document.createElement("button"), { type: "button", dir: "auto" });
  button.textContent = tag;
  button.title = "Remove";
  button.onclick = reporting(() => chosen.delete(tag) && refresh());
  return button;
}

// The parts as percentages, largest first. Those that get the same label are added up.
function shares(parts, score, label) {
  const sums = new Map();
  for (const [name, part] of Object.entries(parts)) {
    sums.set(label(name), (sums.get(label(name)) ?? 0) + (100 * part) / score);
  }
  return [...sums]
    .filter(([, percent]) => percent >= 0.5)
    .sort(([, a], [, b]) => b - a)
    .map(([name, percent]) => `${name} ${Math.round(percent)}%`);
}

function row({ tag, score, parts }, _, [best]) {
  const item = $("suggestion").content.cloneNode(true);
  const [button, meter, reasons] = item.firstElementChild.children;
  button.textContent = tag;
  button.onclick = reporting(() => chosen.add(tag) && refresh());
  meter.value = score / best.score;
  meter.title = score.toPrecision(2);
  reasons.textContent = shares(parts, score, (name) => name.split("(")[0]).slice(0, 3).join(", ");
  reasons.title = shares(parts, score, (name) => name).join("\n");
  return item;
}

async function refresh() {
  $("chosen").replaceChildren(...[...chosen].map(chip));
  const turn = ++newest;
  const { suggestions } = await call("v1/suggest", { ...post(), n: 8, explain: true });
  // An answer may overtake an earlier one.
  if (turn === newest) $("suggestions").replaceChildren(...suggestions.map(row));
}

async function start() {
  const health = await call("healthz");
  $("health").textContent = `${health.posts.toLocaleString("en")} posts`;
  $("user-field").hidden = $("private-field").hidden = $("user").disabled = health.one_person;
  await refresh();
}

function takeTypedTag() {
  if ($("tag").value.trim()) chosen.add($("tag").value.trim());
  $("tag").value = "";
}

$("token").oninput = reporting(start);
for (const id of ["user", "resource", "title"]) $(id).oninput = reporting(refresh);

// Enter adds a tag, and never saves a half-written post.
$("post").onkeydown = reporting(async (event) => {
  if (event.key !== "Enter" || event.isComposing || event.target.tagName !== "INPUT") return;
  event.preventDefault();
  takeTypedTag();
  await refresh();
});

$("post").onsubmit = reporting(async (event) => {
  event.preventDefault();
  takeTypedTag();
  await refresh();
  if (!chosen.size) throw new Error("Choose a tag first.");
  await call("v1/posts", { ...post(), private: $("private").checked });
  tell("Saved.");
  chosen.clear();
  $("title").value = $("resource").value = "";
  $("title").focus();
  await start();
});

reporting(start)();
