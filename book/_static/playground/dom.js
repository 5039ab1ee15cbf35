// What the parts of the page share. A reader's words only ever become text nodes, or the values of fields.

import { argmax } from "./algebra.js";

/**
 * The element under `root` that a selector names. It must be there, and of that kind.
 * @template {Element} Kind
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(root, selector, kind) {
  const found = root.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Sets the text of an element, unless it has it already: a screen reader would read it out again.
 * @param {ParentNode} root
 * @param {string} selector
 * @param {string} text
 */
export function say(root, selector, text) {
  const target = find(root, selector, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/** @param {number} score */
function bar(score) {
  const filled = element("span", {});
  filled.style.width = `${100 * score}%`;
  return element("span", { className: "bar" }, filled);
}

/**
 * Fills a panel's verdict, and its list of scores.
 * @param {HTMLElement} panel
 * @param {string[]} names
 * @param {number[]} scores
 * @param {string | null} truth The text's true label, if that is known.
 */
export function showScores(panel, names, scores, truth) {
  const level = Math.max(...scores) - Math.min(...scores) < 1e-9;
  const best = level ? -1 : argmax(scores);
  const rows = names.map((name, i) =>
    element(
      "li",
      { className: i === best ? "best" : "" },
      element("bdi", {}, name),
      bar(scores[i]),
      element("data", { value: String(scores[i]) }, `${Math.round(100 * scores[i])}%`),
    ),
  );
  find(panel, ".bars", HTMLElement).replaceChildren(...rows);
  let judged = "";
  if (truth !== null)
    judged = names[best] === truth ? " That is right." : ` That is wrong: it is “${truth}”.`;
  showVerdict(panel, level ? "All labels are level." : `It says “${names[best]}”.${judged}`, true);
}

/**
 * @param {HTMLElement} panel
 * @param {string} verdict
 * @param {boolean} withResult Without it the last scores are hidden, since they are another text's.
 */
export function showVerdict(panel, verdict, withResult = false) {
  say(panel, ".verdict", verdict);
  find(panel, ".result", HTMLElement).hidden = !withResult;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
