// Joins the playground's parts: the choice of task, the editor, the text, the link and the two panels.

import { atamlPanel } from "./ataml-panel.js";
import { find, say, showVerdict } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { fetchFile } from "./files.js";
import { sentencePanel } from "./sentence-panel.js";
import { shareButton } from "./share.js";
import { findProblem, fromFragment, LINK_PREFIX, lengthProblem, toFragment } from "./task.js";

/**
 * @import { Example, Label, Task } from "./task.js"
 * @typedef {Task & { id: string, title: string, tests: { label: string, text: string }[] }} Choice
 * @typedef {Task & { tests: Example[], truth: string | null, waitingFor: string }} Request What a panel is to
 *   answer, or why not. `truth` is the text's label, if it is a test text.
 * @typedef {{ ataml: boolean, sentence_bytes: number | null }} Contents What the build was able to fetch.
 */

const KEPT = "This browser keeps your work until you clear it.";
const NOT_KEPT = "This browser will not keep your work. Make a link before you leave the page.";

/** @type {(name: string) => Promise<any>} */
const fetchJson = async (name) => (await fetchFile(name)).json();

/**
 * The test texts of a ready task count for as long as their label keeps its name.
 * @param {Choice} choice
 * @returns {Request}
 */
function requestOf({ labels, text, tests }) {
  const names = labels.map(({ name }) => name);
  const counted = tests.filter(({ label }) => names.includes(label));
  const numbered = counted.map((test) => ({ text: test.text, label: names.indexOf(test.label) }));
  const truth = counted.find((test) => test.text === text.trim())?.label ?? null;
  const tooLong = lengthProblem(text);
  let waitingFor = "";
  if (findProblem(labels)) waitingFor = "The task is not ready: see the message under it.";
  else if (tooLong) waitingFor = `This text ${tooLong}`;
  else if (!text.trim()) waitingFor = "Type a text above.";
  return { labels, text, tests: numbered, truth, waitingFor };
}

/**
 * Starts the panels whose files the site has, and returns a function for each that brings it up to date.
 * @param {HTMLElement} root
 * @param {Contents} contents
 * @param {() => Request} request
 */
function startPanels(root, contents, request) {
  const [ataml, sentence] = [".ataml", ".sentence"].map((name) => find(root, name, HTMLElement));
  const without = (/** @type {HTMLElement} */ panel, /** @type {string} */ missing) => {
    panel.classList.add("missing");
    showVerdict(panel, `This site was built without ${missing}. The output of “make book” says why.`);
    return () => {};
  };
  return [
    contents.ataml ? atamlPanel(ataml, request) : without(ataml, "the word vectors that ATAML reads"),
    contents.sentence_bytes
      ? sentencePanel(sentence, request, contents.sentence_bytes)
      : without(sentence, "MiniLM and its runtime, which are downloads"),
  ];
}

/**
 * @param {string} fragment
 * @returns {Choice | null}
 */
function linkedChoice(fragment) {
  const task = fromFragment(fragment);
  if (!task) return null;
  const names = [...task.labels.map(({ name }) => name).join(", ")];
  const title = `From a link: ${names.slice(0, 24).join("")}${names.length > 24 ? "…" : ""}`;
  return { ...task, id: fragment, title, tests: [] };
}

/**
 * @param {Omit<Choice, "id" | "text">[]} ready
 * @returns {Choice[]}
 */
function builtInChoices(ready) {
  const blank = /** @type {Label} */ ({ name: "", examples: [] });
  const own = { title: "A task of your own", labels: [blank, blank], tests: [] };
  return [...ready, own].map((task) => ({ ...task, id: task.title, text: task.tests[0]?.text ?? "" }));
}

export async function main() {
  const root = find(document, "#playground-app", HTMLElement);
  const menu = find(root, "[name=task]", HTMLSelectElement);
  const text = find(root, "[name=text]", HTMLTextAreaElement);
  const [another, reset, clear] = ["another", "reset", "clear"].map((name) =>
    find(root, `[name=${name}]`, HTMLButtonElement),
  );
  const [ready, contents] = await Promise.all([fetchJson("tasks.json"), fetchJson("fetched/contents.json")]);

  /** @type {Choice[]} As they came. The reader's changes are in the draft. */
  let choices = [];
  const draft = new Draft();
  const editor = new Editor(root, edited);
  const original = () => choices[menu.selectedIndex];
  const current = () => ({ labels: editor.labels(), text: text.value });
  const request = () => requestOf({ ...original(), ...current() });
  const followers = [shareButton(root, current), ...startPanels(root, contents, request)];

  function refresh() {
    const { labels, truth } = request();
    const problem = findProblem(labels);
    editor.mark(problem);
    say(root, ".problem", problem?.message ?? "");
    say(root, ".truth", truth === null ? "" : `This is a test text. Its true label is “${truth}”.`);
    say(root, ".kept", draft.kept ? KEPT : NOT_KEPT);
    another.hidden = original().tests.length === 0;
    reset.hidden = JSON.stringify(labels) === JSON.stringify(original().labels);
    for (const update of followers) update();
  }

  function edited() {
    draft.write(original().id, current());
    refresh();
  }

  /**
   * Shows a task as the reader left it, or the first one if there is none with that id.
   * @param {string} id
   */
  function show(id) {
    const { tasks } = draft.read();
    const linked = Object.keys(tasks).filter((each) => each.startsWith(LINK_PREFIX));
    choices = [...builtInChoices(ready.tasks), ...linked.flatMap((each) => linkedChoice(each) ?? [])];
    menu.replaceChildren(...choices.map((each) => new Option(each.title, each.id, false, each.id === id)));
    const task = tasks[original().id] ?? original();
    editor.show(task.labels);
    text.value = task.text;
    refresh();
  }

  function openLink() {
    if (!location.hash.startsWith(LINK_PREFIX)) return;
    const id = location.hash;
    const task = fromFragment(id);
    say(root, ".notice", task ? "" : "The task in this link is cut off or damaged. Ask for the whole link.");
    if (!task) return;
    draft.write(id, draft.read().tasks[id] ?? task);
    // Else a reload or Back would open the link again, and take the reader from their work.
    if (draft.kept) history.replaceState(null, "", location.pathname);
    show(id);
    if (!reset.hidden)
      say(root, ".notice", "You have edited this link's task. Reset it to see it as it came.");
  }

  menu.addEventListener("change", () => {
    say(root, ".notice", "");
    draft.write(menu.value);
    show(menu.value);
  });
  text.addEventListener("input", edited);
  another.addEventListener("click", () => {
    const { tests } = original();
    text.value = tests[(tests.findIndex((test) => test.text === text.value) + 1) % tests.length].text;
    edited();
  });
  reset.addEventListener("click", () => {
    if (!confirm("Discard your changes to this task?")) return;
    const { id, labels, text } = original();
    say(root, ".notice", "");
    draft.write(id, { labels, text });
    show(id);
    menu.focus(); // The button has gone.
  });
  clear.addEventListener("click", () => {
    if (!confirm("Discard your work on every task? Links that you have made will still open.")) return;
    say(root, ".notice", "");
    draft.clear();
    show("");
  });
  window.addEventListener("hashchange", openLink);
  // Another tab may edit the same task, also while this page waits in the browser's page cache.
  const catchUp = () => {
    const { id } = original();
    const left = draft.read().tasks[id] ?? original();
    if (toFragment(left) !== toFragment(current())) show(id);
  };
  for (const event of ["storage", "pageshow"]) window.addEventListener(event, catchUp);

  say(root, ".notice", "");
  find(root, ".app", HTMLElement).hidden = false;
  show(draft.read().chosen);
  openLink();
}
