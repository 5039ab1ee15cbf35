// Draws the attention explorer that fewshot_lib/figures/attention.py lays out. Words only ever become text nodes.
"use strict";

(() => {
  /**
   * One story as one method read it. The last four fields have a row for each inner step.
   * @typedef {object} Reading
   * @property {number} episode
   * @property {string} role
   * @property {string} id
   * @property {string} label
   * @property {string[]} labels
   * @property {number[]} targets
   * @property {string[]} words
   * @property {number[][]} scores
   * @property {number[][]} predicted
   * @property {number[][]} attention
   * @property {number[][]} contribution
   */

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {string} textContent
   * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
   */
  function element(tag, textContent = "", properties = {}) {
    return Object.assign(document.createElement(tag), { textContent }, properties);
  }

  /**
   * @param {string[]} words
   * @param {number[]} percents Each word's weight, from −100 to 100.
   */
  function shadedWords(words, percents) {
    return words.flatMap((word, i) => {
      const weight = percents[i] / 100;
      const span = element("span", word, { title: weight.toFixed(2) });
      span.style.background = `rgb(${weight > 0 ? "230 159 0" : "86 180 233"} / ${0.45 * Math.abs(weight)})`;
      return [span, " "];
    });
  }

  /**
   * @param {Reading} reading
   * @param {number} step
   */
  function scoreRows(reading, step) {
    return reading.labels.map((label, i) => {
      const score = reading.scores[step][i];
      const marks = [reading.predicted[step][i], reading.targets[i]].map((mark) => (mark ? "yes" : ""));
      const cells = ["", score.toFixed(2), ...marks].map((text) => element("td", text));
      cells[0].append(element("meter", "", { value: score, ariaLabel: `score of ${label}` }));
      const row = element("tr");
      row.append(element("th", label, { scope: "row" }), ...cells);
      return row;
    });
  }

  /**
   * @param {Reading} reading
   * @param {number} step
   */
  function verdict(reading, step) {
    const named = (/** @type {boolean} */ predicted, /** @type {boolean} */ isTrue) =>
      reading.labels
        .filter((_, i) => !!reading.predicted[step][i] === predicted && !!reading.targets[i] === isTrue)
        .join(" and ");
    const [found, missed, extra] = [named(true, true), named(false, true), named(true, false)];
    if (!missed && !extra) return `Right: it predicts ${found || "nothing"}.`;
    const faults = [missed && `misses ${missed}`, extra && `wrongly predicts ${extra}`].filter(Boolean);
    return `${found ? `Partly right: it finds ${found}, but` : "Wrong: it"} ${faults.join(", and ")}.`;
  }

  /** @param {Element} root */
  function bringToLife(root) {
    /** @type {Record<string, Reading[]>} */
    const methods = JSON.parse(root.getAttribute("data-readings") ?? "");
    const stories = Object.values(methods)[0]; // Every method read the same ones.
    const find = (/** @type {string} */ selector) => /** @type {Element} */ (root.querySelector(selector));
    const [episode, story, method, weights] = ["episode", "story", "method", "weights"].map(
      (name) => /** @type {HTMLSelectElement} */ (find(`[name=${name}]`)),
    );
    const step = /** @type {HTMLInputElement} */ (find("[name=step]"));
    // After Back a browser would set the controls as they were, and tell no script to draw them.
    for (const control of [episode, story, method, weights, step])
      control.setAttribute("autocomplete", "off");

    function listStories() {
      const inEpisode = stories.map((each) => each.episode === Number(episode.value));
      const options = stories.map((each, i) => new Option(`${each.role}: ${each.label}`, String(i)));
      story.replaceChildren(...options.filter((_, i) => inEpisode[i]));
      story.value = String(stories.findIndex((each, i) => inEpisode[i] && each.role === "query"));
    }

    function draw() {
      const reading = methods[method.value][Number(story.value)];
      step.max = String(reading.scores.length - 1);
      const now = step.valueAsNumber;
      const byAttention = weights.value === "attention";
      const percents = byAttention ? reading.attention : reading.contribution;
      const key = byAttention
        ? "Orange attention is positive, and blue is negative."
        : `Orange speaks for “${reading.label}”, and blue against.`;
      find("output").textContent = `${now} of ${step.max}`;
      find(".story p").replaceChildren(...shadedWords(reading.words, percents[now]));
      find("figcaption").textContent = `Reuters story ${reading.id}. ${key}`;
      find("tbody").replaceChildren(...scoreRows(reading, now));
      find(".verdict").textContent = verdict(reading, now);
    }

    const episodes = [...new Set(stories.map((each) => each.episode))];
    episode.append(...episodes.map((number) => new Option(String(number + 1), String(number))));
    method.append(...Object.keys(methods).map((name) => new Option(name)));
    step.max = String(stories[0].scores.length - 1);
    step.value = step.max;
    episode.addEventListener("input", listStories);
    root.addEventListener("input", draw);
    listStories();
    draw();
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".explorer").forEach(bringToLife);
  });
})();
