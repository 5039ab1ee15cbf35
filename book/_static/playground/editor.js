// The list of labels that the reader edits: a name, and an example on each line.

import { element, find } from "./dom.js";
import { LIMITS } from "./task.js";

/** @import { Label, Problem } from "./task.js" */

export class Editor {
  /** @type {{ label: Label, position: number }[]} The labels that can be put back, the latest last. */
  #removed = [];

  /**
   * @param {HTMLElement} root
   * @param {() => void} onChange
   */
  constructor(root, onChange) {
    this.list = find(root, ".labels", HTMLElement);
    this.add = find(root, "[name=add]", HTMLButtonElement);
    this.undo = find(root, "[name=undo]", HTMLButtonElement);
    this.onChange = onChange;
    this.list.addEventListener("input", onChange);
    this.add.addEventListener("click", () => {
      const labels = this.labels();
      this.#change([...labels, { name: "", examples: [] }], labels.length);
    });
    this.undo.addEventListener("click", () => {
      const last = this.#removed.pop();
      if (last) this.#change(this.labels().toSpliced(last.position, 0, last.label), last.position);
    });
  }

  /** @returns {Label[]} */
  labels() {
    return [...this.list.children].map((row) => {
      const lines = find(row, "textarea", HTMLTextAreaElement).value.split("\n");
      const name = find(row, "input", HTMLInputElement).value.trim();
      return { name, examples: lines.map((line) => line.trim()).filter(Boolean) };
    });
  }

  /**
   * Shows another task, into which no label of this one may be put back.
   * @param {Label[]} labels
   */
  show(labels) {
    this.#removed = [];
    this.#draw(labels);
  }

  /** @param {Label[]} labels */
  #draw(labels) {
    this.list.replaceChildren(...labels.map((label, i) => this.#row(label, i, labels.length)));
    this.add.disabled = labels.length >= LIMITS.mostLabels;
    this.undo.disabled = this.add.disabled;
    this.undo.hidden = this.#removed.length === 0;
    this.undo.textContent = `Put back “${this.#removed.at(-1)?.label.name || "no name"}”`;
  }

  /** @param {number} position */
  #remove(position) {
    const labels = this.labels();
    this.#removed.push({ label: labels[position], position });
    this.#change(labels.toSpliced(position, 1), position);
  }

  /** @param {Problem | null} problem */
  mark(problem) {
    for (const [i, row] of [...this.list.children].entries()) {
      for (const field of row.querySelectorAll("input, textarea")) {
        field.ariaInvalid = String(problem?.label === i && problem.field === field.getAttribute("name"));
      }
    }
  }

  /**
   * @param {Label[]} labels
   * @param {number} focus The row that the keyboard goes on from.
   */
  #change(labels, focus) {
    this.#draw(labels);
    find(this.list.children[Math.min(focus, labels.length - 1)], "input", HTMLInputElement).focus();
    this.onChange();
  }

  /**
   * @param {Label} label
   * @param {number} position
   * @param {number} count
   */
  #row({ name, examples }, position, count) {
    const number = position + 1;
    return element(
      "li",
      {},
      element("input", {
        name: "name",
        value: name,
        placeholder: "a label",
        ariaLabel: `Name of label ${number}`,
        autocomplete: "off",
      }),
      element("textarea", {
        name: "examples",
        value: examples.join("\n"),
        rows: 2,
        placeholder: "its examples, one on each line",
        ariaLabel: `Examples of label ${number}`,
        autocomplete: "off",
      }),
      element(
        "button",
        {
          type: "button",
          name: "remove",
          ariaLabel: `Remove label ${number}`,
          disabled: count <= LIMITS.fewestLabels,
          onclick: () => this.#remove(position),
        },
        "×",
      ),
    );
  }
}
