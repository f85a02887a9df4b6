// A field for tags: those chosen so far, a text input, and completions of what is typed there.

import { newestOnly } from "./api.js";

const COMMA = /[,，、]/;
const identity = (tag) => tag.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

// Text is only ever set as text, never as markup.
export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function tagButton(tag, onclick) {
  return element("button", { type: "button", className: "tag", dir: "auto", onclick }, tag);
}

export class TagInput {
  #tags = [];
  #chosen = element("span", { className: "chosen" });
  #options = element("ul", { className: "completions", role: "listbox", hidden: true });
  #complete;
  #onchange;

  // `input` is an <input> with an id. `complete(prefix)` gives a promise of a list of tags.
  // `onchange()` is called when a person, or `add` or `remove`, has changed the tags.
  constructor(input, { complete = async () => [], onchange = () => {} } = {}) {
    this.input = input;
    this.#complete = newestOnly(async (prefix) => (prefix ? complete(prefix) : []));
    this.#onchange = onchange;
    const frame = element("div", { className: "tag-input" });
    input.replaceWith(frame);
    frame.append(this.#chosen, input, this.#options);
    this.#options.id = `${input.id}-completions`;
    Object.assign(input, { role: "combobox", autocomplete: "off", ariaAutoComplete: "list" });
    input.setAttribute("aria-controls", this.#options.id);
    input.addEventListener("input", (event) => this.#typed(event));
    input.addEventListener("keydown", (event) => this.#pressed(event));
    input.addEventListener("blur", () => this.#offer([]));
    this.#offer([]);
  }

  get tags() {
    return [...this.#tags];
  }

  set tags(tags) {
    this.#tags = [...new Map(tags.map((tag) => [identity(tag), tag])).values()];
    const buttons = this.#tags.map((tag) => {
      const button = tagButton(tag, () => {
        this.remove(tag);
        this.input.focus();
      });
      return Object.assign(button, { title: "Remove" });
    });
    this.#chosen.replaceChildren(...buttons);
    this.#offer([]);
  }

  add(...tags) {
    const added = tags.map((tag) => tag.trim()).filter(Boolean);
    this.tags = [...this.#tags, ...added];
    if (added.length) this.#onchange();
  }

  remove(tag) {
    this.tags = this.#tags.filter((other) => other !== tag);
    this.#onchange();
  }

  // Takes what is typed as a tag. Call it before saving.
  commit() {
    this.#take(...this.input.value.split(COMMA));
  }

  #take(...tags) {
    this.input.value = "";
    this.add(...tags);
  }

  async #typed(event) {
    const finished = this.input.value.split(COMMA);
    if (finished.length > 1 && !event.isComposing) {
      this.input.value = finished.pop().trimStart();
      this.add(...finished);
    }
    this.#highlight(null);
    const prefix = this.input.value.trim();
    // Without completions a tag can still be typed, so their failure needs no message.
    const found = await this.#complete(prefix).catch(() => []);
    if (prefix === this.input.value.trim() && this.input.matches(":focus")) this.#offer(found);
  }

  // A key that is used here goes no further. Enter in an empty input is left to the page.
  #pressed(event) {
    if (event.isComposing) return;
    const options = [...this.#options.children];
    const place = options.findIndex((option) => option.ariaSelected === "true");
    const typed = this.input.value.trim();
    if (event.key === "ArrowDown" && options.length) this.#highlight(options[place + 1]);
    else if (event.key === "ArrowUp" && options.length) {
      this.#highlight(place < 0 ? options.at(-1) : options[place - 1]);
    } else if (event.key === "Escape" && options.length) this.#offer([]);
    else if (event.key === "Enter" && place >= 0) this.#take(options[place].textContent);
    else if (event.key === "Enter" && typed) this.commit();
    else if (event.key === "Backspace" && !this.input.value && !event.repeat && this.#tags.length) {
      this.remove(this.#tags.at(-1));
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #offer(tags) {
    const options = tags.map((tag, place) => {
      const id = `${this.#options.id}-${place}`;
      const option = element("li", { id, role: "option", dir: "auto" }, tag);
      option.onmousedown = (event) => event.preventDefault(); // The input keeps the focus.
      option.onclick = () => this.#take(tag);
      return option;
    });
    this.#options.replaceChildren(...options);
    this.#options.hidden = !tags.length;
    this.input.ariaExpanded = tags.length > 0;
    this.#highlight(null);
  }

  #highlight(chosen) {
    for (const option of this.#options.children) option.ariaSelected = option === chosen;
    this.input.setAttribute("aria-activedescendant", chosen?.id ?? "");
  }
}
