// The post in the form, and the saved post that it would replace.

import { TagInput } from "../parts/tag-input.js";

export const $ = (id) => document.getElementById(id);
export const sameKey = (a, b) => a?.user === b?.user && a?.resource === b?.resource;
const text = (id) => $(id).value.trim().normalize() || undefined;

export class Form {
  // The saved post that the form shows.
  saved = null;
  // What the form held before a saved post was merged into it because its address was typed.
  #before = null;

  constructor(tagOptions) {
    this.field = new TagInput($("tag"), tagOptions);
  }

  // A saved post's other fields, such as its description and time, stay as they are.
  get post() {
    const typed = { user: text("user"), resource: text("resource"), title: text("title") };
    return { ...this.saved, ...typed, tags: this.field.tags, private: $("private").checked };
  }

  get isBlank() {
    return !(text("resource") || text("title") || text("tag") || this.field.tags.length);
  }

  // Shows a post, or with none gets ready for the same user's next.
  show(post = {}, saved = null) {
    if (post.user) $("user").value = post.user;
    $("resource").value = post.resource ?? "";
    $("title").value = post.title ?? "";
    $("private").checked = post.private ?? $("private").checked;
    this.field.tags = post.tags ?? [];
    this.field.input.value = "";
    this.#link(saved);
  }

  // Adds a saved post to what has been typed, so that saving loses neither.
  merge(saved) {
    const before = this.post;
    $("title").value = before.title ?? saved.title ?? "";
    $("private").checked = saved.private || before.private;
    this.field.tags = [...saved.tags, ...before.tags];
    this.#link(saved, before);
  }

  // Call this when the user or the address has changed. An address that is being typed may pass
  // through that of a saved post, and what was merged in then has to go again.
  keyChanged() {
    const [saved, before, now] = [this.saved, this.#before, this.post];
    if (!saved || sameKey(saved, now)) return;
    if (before) {
      if (now.title === saved.title) $("title").value = before.title ?? "";
      if (now.private === saved.private) $("private").checked = before.private;
      this.field.tags = now.tags.filter((t) => before.tags.includes(t) || !saved.tags.includes(t));
    }
    if (before || now.user !== saved.user) this.#link(null);
  }

  #link(saved, before = null) {
    this.saved = saved;
    this.#before = before;
    $("existing").hidden = !saved;
  }
}
