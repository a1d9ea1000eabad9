// Writes to the document, always as text and only what changed, so that a selection survives a
// refresh and a screen reader hears each alarm once.

/** @typedef {"" | "good" | "warn" | "bad"} Tone */
/** @typedef {[name: string, value: string, tone?: Tone]} Fact */

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${type.name} #${id}`);
}

/**
 * @param {Element} target
 * @param {string} text
 * @param {Tone} tone
 */
function write(target, text, tone = "") {
  if (target.textContent !== text) target.textContent = text;
  target.setAttribute("data-tone", tone);
}

/**
 * @param {string} id
 * @param {string} text
 * @param {Tone} [tone]
 */
export function setText(id, text, tone) {
  write(element(id, HTMLElement), text, tone);
}

/**
 * @param {string} id
 * @param {boolean} visible
 */
export function setVisible(id, visible) {
  element(id, HTMLElement).hidden = !visible;
}

/**
 * Gives an element `count` children, whose tags repeat `tags`.
 * @param {string} id
 * @param {string[]} tags
 * @param {number} count
 */
function children(id, tags, count) {
  const parent = element(id, HTMLElement);
  while (parent.childElementCount > count) parent.lastElementChild?.remove();
  while (parent.childElementCount < count) {
    parent.append(document.createElement(tags[parent.childElementCount % tags.length]));
  }
  return parent.children;
}

/**
 * @param {string} id
 * @param {"li" | "option"} tag
 * @param {string[]} texts
 */
export function setItems(id, tag, texts) {
  const items = children(id, [tag], texts.length);
  texts.forEach((text, index) => write(items[index], text));
}

/**
 * @param {string} id
 * @param {Fact[]} facts
 */
export function setFacts(id, facts) {
  const cells = children(id, ["dt", "dd"], 2 * facts.length);
  facts.forEach(([name, value, tone], index) => {
    write(cells[2 * index], name);
    write(cells[2 * index + 1], value, tone);
  });
}
