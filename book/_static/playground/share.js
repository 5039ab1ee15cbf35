// The link to a task, and the button that copies it.

import { find, say } from "./dom.js";
import { toFragment } from "./task.js";

/** @import { Task } from "./task.js" */

/**
 * Returns the function to call when the task has changed, since the link is then to an older one.
 * @param {HTMLElement} root
 * @param {() => Task} currentTask
 */
export function shareButton(root, currentTask) {
  const box = find(root, ".link", HTMLElement);
  const link = find(box, "[name=link]", HTMLInputElement);

  find(root, "[name=share]", HTMLButtonElement).addEventListener("click", () => {
    link.value = new URL(toFragment(currentTask()), location.href).href;
    say(box, ".copied", "");
    box.hidden = false;
    link.focus();
    link.select();
  });
  find(box, "[name=copy]", HTMLButtonElement).addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(link.value);
      say(box, ".copied", "Copied.");
    } catch {
      link.focus();
      link.select();
      say(box, ".copied", "The browser did not allow it. The link is selected, for you to copy.");
    }
  });
  return () => {
    box.hidden = true;
  };
}
