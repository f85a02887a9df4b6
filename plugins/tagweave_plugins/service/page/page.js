import { call, newestOnly } from "../parts/api.js";
import { element, tagButton } from "../parts/tag-input.js";
import { $, Form, sameKey } from "./form.js";

const form = new Form({ complete, onchange: edited });
let health = null;
let isBusy = false;
// Each is `{ before, after }`, newest first. Either is null where there was or is no post.
let changes = [];

async function ask(method, path, options) {
  try {
    return await call(method, path, { ...options, token: $("token").value.trim() });
  } catch (error) {
    if (error.status === 401) $("token-field").hidden = false;
    throw error;
  }
}

const keyOf = ({ user, resource }) => (user ? { user, resource } : { resource });
const remove = (post) => ask("DELETE", "v1/posts", { params: keyOf(post) });

async function lookUp(post) {
  if (!post.resource || !(post.user || health.one_person)) return null;
  return (await ask("GET", "v1/posts", { params: keyOf(post) })).posts[0] ?? null;
}

async function suggest(options) {
  const { time, ...query } = form.post;
  return (await ask("POST", "v1/suggest", { body: { ...query, n: 8, ...options } })).suggestions;
}

async function complete(prefix) {
  return (await suggest({ prefix })).map(({ tag }) => tag);
}

// Showing

function tell(message, isError = false, ...buttons) {
  $("status").replaceChildren(message, ...buttons.flatMap((button) => [" ", button]));
  $("status").classList.toggle("error", isError);
}

function button(label, onclick) {
  return element("button", { type: "button", onclick }, label);
}

function suggestionRow({ tag, score, parts, reasons }, _, [best]) {
  const shares = Object.entries(parts).map(([name, part]) => {
    return `${name}: ${Math.round((100 * part) / score)}%`;
  });
  const meter = { value: score / best.score, title: score.toPrecision(2), ariaLabel: "Score" };
  const why = reasons.slice(0, 2).join(" · ");
  return element(
    "li",
    {},
    tagButton(tag, () => form.field.add(tag)),
    element("meter", meter),
    element("span", { className: "quiet", title: shares.join("\n") }, why),
  );
}

function changeRow(change) {
  const post = change.after ?? change.before;
  const what = change.after ? post.tags.join(", ") : "deleted";
  const details = [what, post.private && "private", post.title && post.resource].filter(Boolean);
  const text = element(
    "div",
    {},
    element("span", { dir: "auto" }, post.title ?? post.resource),
    element("span", { className: "quiet" }, details.join(" · ")),
  );
  const editing = change.after ? [button("Edit", () => edit(post, post))] : [];
  return element("li", {}, text, ...editing, button("Undo", () => undo(change)));
}

function showChanges(list) {
  changes = list.slice(0, 10);
  $("changes").replaceChildren(...changes.map(changeRow));
  $("recent").hidden = !changes.length;
}

// A change takes the place of earlier ones to its post, which could no longer be undone.
function record(change) {
  const posts = [change.before, change.after].filter(Boolean);
  const isOther = (old) => !posts.some((post) => sameKey(post, old.after ?? old.before));
  showChanges([change, ...changes.filter(isOther)]);
}

function showHealth(found) {
  if (!health && !$("user").value) $("user").value = found.only_user ?? "";
  health = found;
  $("health").textContent = `${health.posts.toLocaleString("en")} posts`;
  $("user-field").hidden = $("private-field").hidden = $("user").disabled = health.one_person;
}

// Following what is typed. Only the newest request of each kind has a say, even if it fails.

const newestHealth = newestOnly(() => ask("GET", "healthz"));
const newestView = newestOnly(() => Promise.all([suggest({ explain: true }), lookUp(form.post)]));
let turns = 0;

async function refresh({ withHealth = !health } = {}) {
  const turn = ++turns;
  let trouble = "";
  try {
    if (withHealth) showHealth(await newestHealth());
    const [suggestions, saved] = await newestView();
    $("suggestions").replaceChildren(...suggestions.map(suggestionRow));
    if (saved && !form.saved && sameKey(saved, form.post)) {
      form.merge(saved);
      return refresh();
    }
  } catch (error) {
    trouble = error.message;
  }
  if (turn === turns) Object.assign($("trouble"), { textContent: trouble, hidden: !trouble });
}

// A post that could not be saved stays on offer until it has been taken back.
function clearStatus() {
  if (!isBusy && !$("status").querySelector("button")) tell("");
}

function edited() {
  clearStatus();
  refresh();
}

// Changing

function edit(post, saved) {
  if (!form.isBlank && !confirm("Discard what is in the form?")) return;
  form.show(post, saved);
  tell("");
  $("title").focus();
  refresh();
}

// Runs one change at a time, so that a double click makes one.
async function changing(during, done, change, onFailure = (message) => tell(message, true)) {
  if (isBusy) return;
  isBusy = $("save").disabled = true;
  tell(during);
  try {
    await change();
    tell(done);
  } catch (error) {
    onFailure(error.message);
  }
  isBusy = $("save").disabled = false;
  refresh({ withHealth: true });
}

// Puts `post` in place of `old`, which may have had another address. Either may be null.
async function replace(old, post) {
  if (post) await ask("POST", "v1/posts", { body: post });
  if (old && !sameKey(old, post)) await remove(old);
}

function undo(change) {
  changing("Undoing…", "Undone.", async () => {
    await replace(change.after, change.before);
    showChanges(changes.filter((other) => other !== change));
    if (sameKey(form.saved, change.after ?? {})) form.show();
  });
}

// Two posts with one title and no address are still two posts.
function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return `note-${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

function save() {
  if (isBusy || (form.isBlank && changes.length)) return;
  form.field.commit();
  const [post, before] = [form.post, form.saved];
  if (!post.tags.length) return tell("Choose a tag first.", true);
  const isNew = !post.resource;
  post.resource ??= newId();
  // The form is free for the next post at once, and gets this one back if it cannot be saved.
  form.show();
  $("title").focus();
  const write = async () => {
    health ??= await ask("GET", "healthz");
    if (!isNew && !sameKey(post, before) && (await lookUp(post))) {
      const advice = before ? "Delete that post first." : "Check the post, and save again.";
      throw new Error(`That address was saved before. ${advice}`);
    }
    await replace(before, post);
    record({ before, after: post });
  };
  changing("Saving…", "Saved.", write, (message) => {
    if (!form.isBlank) return tell(message, true, button("Bring it back", () => edit(post, before)));
    form.show(post, before);
    tell(message, true);
  });
}

$("delete").onclick = () => {
  const before = form.saved;
  changing("Deleting…", "Deleted.", async () => {
    await remove(before);
    record({ before, after: null });
    if (form.saved === before) form.show();
  });
};

$("cancel").onclick = () => {
  form.show();
  edited();
};

$("post").oninput = ({ target }) => {
  if (target.id === "user" || target.id === "resource") form.keyChanged();
  if (target.id === "tag") clearStatus();
  else edited();
};

// Enter never saves a half-written post.
$("post").onkeydown = (event) => {
  if (event.key === "Enter" && event.target.tagName === "INPUT") event.preventDefault();
};

$("post").onsubmit = (event) => {
  event.preventDefault();
  save();
};

refresh();
