// The panel that shows ATAML at work: its scores and its word weights, at any inner step.

import { counted, element, find, say, showScores, showVerdict } from "./dom.js";
import { asking, oneAtATime } from "./workers.js";

/**
 * @import { Answer, Question } from "./ataml-worker.js"
 * @import { Request } from "./main.js"
 */

/**
 * @param {Answer["reading"]} reading
 * @param {"push" | "attention"} kind
 * @param {number} step
 */
function shadedWords({ words, steps }, kind, step) {
  // Against the largest weight at any step, so that the shading can be compared between steps.
  const largest = Math.max(1e-12, ...steps.flatMap((each) => each[kind].map(Math.abs)));
  return words.flatMap(({ word, known }, t) => {
    const weight = steps[step][kind][t];
    const title = `${known ? "" : "unknown word, "}${weight.toFixed(2)}`;
    const span = element("span", { className: known ? "" : "unknown", title }, word);
    const colour = weight > 0 ? "230 159 0" : "86 180 233";
    span.style.background = `rgb(${colour} / ${(0.45 * Math.abs(weight)) / largest})`;
    return [span, " "];
  });
}

/**
 * Whether no word's attention moves by a tenth of the largest, which the eye would hardly see.
 * @param {{ attention: number[] }[]} steps
 */
export function attentionIsStill(steps) {
  const first = steps[0].attention;
  const limit = 0.1 * Math.max(...first.map(Math.abs));
  return steps.every(({ attention }) => attention.every((weight, t) => Math.abs(weight - first[t]) <= limit));
}

/**
 * What ATAML could not read, in the text and in the examples.
 * @param {Answer} answer
 */
export function readingNotes({ reading, examples }) {
  const unknown = (/** @type {Answer["examples"]} */ texts) => {
    const words = [
      ...new Set(texts.flatMap(({ words }) => words.filter((w) => !w.known).map((w) => w.word))),
    ];
    return words.slice(0, 8).join(", ") + (words.length > 8 ? ` and ${words.length - 8} more` : "");
  };
  const cut = examples.filter(({ unread }) => unread > 0);
  const notes = [];
  if (unknown([reading])) notes.push(`Unknown words, which are underlined: ${unknown([reading])}.`);
  if (reading.unread) notes.push(`It reads ${reading.words.length} words, and leaves out ${reading.unread}.`);
  if (unknown(examples)) notes.push(`Unknown words in the examples: ${unknown(examples)}.`);
  if (cut.length)
    notes.push(`It reads only the first ${cut[0].words.length} words of ${counted(cut.length, "example")}.`);
  return notes.join(" ");
}

/**
 * Returns the function to call when the task or the text has changed.
 * @param {HTMLElement} panel
 * @param {() => Request} currentRequest
 */
export function atamlPanel(panel, currentRequest) {
  const slider = find(panel, "[name=step]", HTMLInputElement);
  const shading = find(panel, "[name=shading]", HTMLSelectElement);
  const random = find(panel, "[name=start][value=random]", HTMLInputElement);
  /** @type {(question: Question) => Promise<Answer>} */
  const ask = asking("ataml-worker.js");
  /** @type {{ names: string[], truth: string | null, answer: Answer } | null} */
  let shown = null;

  function draw() {
    if (!shown) return;
    const { names, truth, answer } = shown;
    const { reading, race } = answer;
    if (!reading.words.some(({ known }) => known)) {
      return showVerdict(
        panel,
        "It knows no word of this text, so it gives no label. Try other English words.",
      );
    }
    slider.max = String(reading.steps.length - 1);
    const step = slider.valueAsNumber;
    const { scores, loss } = reading.steps[step];
    const kind = shading.value === "push" ? "push" : "attention";
    const keys = {
      push: `Orange speaks for “${names[reading.label]}”, and blue against.`,
      attention: "Orange attention is positive, and blue is negative.",
    };
    showScores(panel, names, scores, truth);
    find(panel, ".words", HTMLElement).replaceChildren(...shadedWords(reading, kind, step));
    say(panel, ".key", keys[kind]);
    find(panel, ".still", HTMLElement).hidden = kind === "push" || !attentionIsStill(reading.steps);
    say(panel, ".notes", readingNotes(answer));
    say(panel, ".step", `${step} of ${slider.max}`);
    say(panel, ".loss", `Loss on the examples: ${loss.toFixed(2)}`);
    const counts = race && `${race.meta[step]} right from the meta-learned start, and ${race.random[step]}`;
    say(panel, ".race", race ? `Of ${race.of} test texts, it gets ${counts} from the random one.` : "");
  }

  async function predict() {
    const { waitingFor, truth, ...task } = currentRequest();
    if (waitingFor) {
      shown = null;
      return showVerdict(panel, waitingFor);
    }
    try {
      const answer = await ask({ ...task, start: random.checked ? "random" : "meta" });
      shown = { names: task.labels.map(({ name }) => name), truth, answer };
      draw();
    } catch (error) {
      shown = null;
      showVerdict(
        panel,
        `ATAML cannot run: ${/** @type {Error} */ (error).message}. Try loading the page again.`,
      );
    }
  }

  const update = oneAtATime(predict, (busy) => panel.setAttribute("aria-busy", String(busy)));
  slider.addEventListener("input", draw);
  shading.addEventListener("input", draw);
  find(panel, ".starts", HTMLElement).addEventListener("input", update);
  return update;
}
