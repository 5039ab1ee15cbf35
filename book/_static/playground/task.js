// A reader's task: what can be wrong with one, and how it travels in a link.

/**
 * @typedef {{ name: string, examples: string[] }} Label
 * @typedef {{ labels: Label[], text: string }} Task
 * @typedef {{ text: string, label: number }} Example `label` is a position among the task's labels.
 * @typedef {{ message: string, label: number, field: "name" | "examples" }} Problem
 */

export const LIMITS = { fewestLabels: 2, mostLabels: 10, examples: 10, name: 40, text: 2000 };
export const LINK_PREFIX = "#task=";
const LINK_VERSION = 1;

/**
 * @param {Label[]} labels
 * @returns {Example[]}
 */
export function supportSet(labels) {
  return labels.flatMap(({ examples }, label) => examples.map((text) => ({ text, label })));
}

/**
 * Texts that differ only in case and spacing are twins.
 * @param {string} text
 */
function folded(text) {
  return text.normalize("NFKC").toLowerCase().split(/\s+/).join(" ").trim();
}

/** @param {string} text */
export function lengthProblem(text) {
  const length = [...text].length;
  return length > LIMITS.text ? `has ${length} characters. Cut it to ${LIMITS.text} or fewer.` : null;
}

/**
 * @param {Label} label
 * @param {Label[]} earlier
 */
function nameProblem({ name }, earlier) {
  const number = earlier.length + 1;
  if (!folded(name)) return `Label ${number} has no name. Give it one.`;
  if ([...name].length > LIMITS.name) {
    return `The name of label ${number} is too long. Cut it to ${LIMITS.name} characters or fewer.`;
  }
  const twin = earlier.findIndex((other) => folded(other.name) === folded(name));
  return twin < 0 ? null : `Labels ${twin + 1} and ${number} are both called “${name}”. Rename one.`;
}

/**
 * @param {Label} label
 * @param {Label[]} earlier
 */
function examplesProblem({ name, examples }, earlier) {
  if (examples.length === 0) return `“${name}” has no example. Give it one.`;
  if (examples.length > LIMITS.examples) {
    return `“${name}” has ${examples.length} examples. Keep ${LIMITS.examples} or fewer.`;
  }
  for (const [i, text] of examples.entries()) {
    const tooLong = lengthProblem(text);
    if (tooLong) return `Example ${i + 1} of “${name}” ${tooLong}`;
    const twin = earlier.find((other) => other.examples.map(folded).includes(folded(text)));
    if (twin) return `Example ${i + 1} of “${name}” is also an example of “${twin.name}”. Change one.`;
  }
  return null;
}

/**
 * The first thing that the reader must mend before a model can learn these labels.
 * @param {Label[]} labels
 * @returns {Problem | null}
 */
export function findProblem(labels) {
  for (const [i, label] of labels.entries()) {
    const ofName = nameProblem(label, labels.slice(0, i));
    if (ofName) return { message: ofName, label: i, field: "name" };
    const ofExamples = examplesProblem(label, labels.slice(0, i));
    if (ofExamples) return { message: ofExamples, label: i, field: "examples" };
  }
  return null;
}

/**
 * The end of a link. A browser sends no fragment to the server. Base64 survives mail and chat programs.
 * @param {Task} task
 */
export function toFragment({ labels, text }) {
  const bytes = new TextEncoder().encode(JSON.stringify({ version: LINK_VERSION, labels, text }));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return LINK_PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {any} label */
function isLabel(label) {
  const isText = (/** @type {unknown} */ value) => typeof value === "string";
  return isText(label?.name) && Array.isArray(label.examples) && label.examples.every(isText);
}

/**
 * Whether something from a link, or from the browser's storage, has the shape of a task.
 * @param {any} task
 */
export function isTask(task) {
  if (typeof task?.text !== "string" || !Array.isArray(task.labels)) return false;
  const { length } = task.labels;
  return length >= LIMITS.fewestLabels && length <= LIMITS.mostLabels && task.labels.every(isLabel);
}

/**
 * @param {string} fragment
 * @returns {Task | null} Null if the link is cut off, or is not one of ours.
 */
export function fromFragment(fragment) {
  let content;
  try {
    const base64 = fragment.slice(LINK_PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    content = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return null;
  }
  if (!isTask(content) || content.version !== LINK_VERSION) return null;
  /** @type {Task} */
  const { labels, text } = content;
  return { labels: labels.map(({ name, examples }) => ({ name, examples })), text };
}
