// The reader's work, kept in the browser so that it outlives the page. It is sent nowhere.

import { isTask } from "./task.js";

/**
 * @import { Task } from "./task.js"
 * @typedef {{ chosen: string, tasks: Record<string, Task> }} Work Each task as it was left, by its id.
 */

const KEY = "fewshot-playground-1";

export class Draft {
  /** @type {Work | null} The work, for as long as the browser refuses to keep it. */
  #unkept = null;

  get kept() {
    return this.#unkept === null;
  }

  /**
   * It asks the browser each time, since another tab may have written. What is damaged is passed over.
   * @returns {Work}
   */
  read() {
    try {
      const { chosen, tasks } = this.#unkept ?? JSON.parse(localStorage.getItem(KEY) ?? "");
      return { chosen, tasks: Object.fromEntries(Object.entries(tasks).filter(([, task]) => isTask(task))) };
    } catch {
      return { chosen: "", tasks: {} };
    }
  }

  /**
   * Notes which task is in view, and its content if that is given. The other tasks stay as they are.
   * @param {string} id
   * @param {Task} [task]
   */
  write(id, task) {
    const work = { chosen: id, tasks: { ...this.read().tasks, ...(task && { [id]: task }) } };
    try {
      localStorage.setItem(KEY, JSON.stringify(work));
      this.#unkept = null;
    } catch {
      this.#unkept = work; // The storage is full, or switched off.
    }
  }

  clear() {
    this.#unkept = null;
    try {
      localStorage.removeItem(KEY);
    } catch {} // It is switched off, and so holds nothing.
  }
}
