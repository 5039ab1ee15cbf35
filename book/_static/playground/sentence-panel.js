// The panel of the sentence method, which loads its model only when the reader asks.

import { counted, find, say, showScores, showVerdict } from "./dom.js";
import { asking, oneAtATime } from "./workers.js";

/**
 * @import { Answer, Question } from "./sentence-worker.js"
 * @import { Request } from "./main.js"
 */

/** @param {number} bytes */
function megabytes(bytes) {
  return Math.round(bytes / 1e6);
}

/** @param {Answer} answer */
function notes({ cut, unknown }) {
  const notes = [];
  if (cut) notes.push(`It reads only the first 128 word pieces of ${counted(cut, "text")}.`);
  if (unknown) notes.push(`It cannot read some characters, such as emoji, in ${counted(unknown, "text")}.`);
  return notes.join(" ");
}

/**
 * Returns the function to call when the task or the text has changed.
 * @param {HTMLElement} panel
 * @param {() => Request} currentRequest
 * @param {number} size Of the download, in bytes.
 */
export function sentencePanel(panel, currentRequest, size) {
  const button = find(panel, "[name=load]", HTMLButtonElement);
  const names = find(panel, "[name=names]", HTMLInputElement);
  const loading = find(panel, ".loading", HTMLElement);
  const progress = find(panel, "progress", HTMLProgressElement);
  /** @type {(question: Question) => Promise<Answer>} */
  const ask = asking("sentence-worker.js", advance);
  let wanted = false;

  /** @param {number} bytes */
  function advance(bytes) {
    progress.value += bytes;
    loading.hidden = false;
    say(loading, "span", `${megabytes(progress.value)} of ${megabytes(size)} MB`);
  }

  async function predict() {
    if (!wanted) return;
    const { waitingFor, truth, ...task } = currentRequest();
    if (waitingFor) return showVerdict(panel, waitingFor);
    try {
      const answer = await ask({ ...task, names: names.checked });
      const labels = task.labels.map(({ name }) => name);
      const { length } = task.tests;
      if (answer.unreadable) showVerdict(panel, "It can read nothing of this text, so it gives no label.");
      else showScores(panel, labels, answer.scores, truth);
      say(panel, ".notes", notes(answer));
      say(panel, ".race", length ? `Of ${length} test texts, it gets ${answer.right} right.` : "");
    } catch (error) {
      wanted = false;
      button.hidden = false;
      showVerdict(panel, `The model did not load: ${/** @type {Error} */ (error).message}. Try again.`);
    }
    loading.hidden = true;
  }

  const update = oneAtATime(predict, (busy) => panel.setAttribute("aria-busy", String(busy)));
  progress.max = size;
  button.textContent = `Load the model (${megabytes(size)} MB)`;
  button.addEventListener("click", () => {
    wanted = true;
    progress.value = 0;
    showVerdict(panel, "Loading the model…");
    names.focus(); // The button is about to go, and the keyboard must not lose its place.
    button.hidden = true;
    update();
  });
  names.addEventListener("input", update);
  return update;
}
