// For narrow screens: say where a formula, a table or a listing scrolls sideways, and let a figure open larger.
// The styles that go with this are at the end of book.css.
"use strict";

(() => {
  const SCROLLERS = ".scores .scroll, .pst-scrollable-table-container, div.math, .drawing, .highlight pre";

  /**
   * Puts a line under `box` that shows for as long as some of its content is out of view.
   * @param {Element} box
   */
  function signScrolling(box) {
    const sign = document.createElement("p");
    sign.className = "scroll-sign";
    sign.textContent = "Scroll sideways for the rest →";
    sign.hidden = true;
    box.after(sign);

    const update = () => {
      const scrolls = box.scrollWidth > box.clientWidth + 1;
      box.classList.toggle("scrolls", scrolls);
      sign.hidden = !scrolls;
      if (scrolls) box.setAttribute("tabindex", "0"); // So that the arrow keys can scroll it.
    };
    new ResizeObserver(update).observe(box);
    new MutationObserver(update).observe(box, { childList: true, subtree: true }); // MathJax comes late.
  }

  /**
   * A tap on the figure, or on a button under it, switches it between the screen's width and its own.
   * @param {Element} drawing
   */
  function offerLarger(drawing) {
    const button = document.createElement("button");
    button.type = "button";
    button.className = "enlarge";
    button.textContent = "Enlarge the figure";
    drawing.after(button);

    const toggle = () => {
      const large = drawing.classList.toggle("large");
      button.textContent = large ? "Fit the figure to the screen" : "Enlarge the figure";
    };
    button.addEventListener("click", toggle);
    drawing.addEventListener("click", toggle);
  }

  document.addEventListener(
    "DOMContentLoaded",
    () => {
      // Indented code and printed columns lose their meaning if their lines wrap. Printed sentences do not.
      for (const block of document.querySelectorAll("article .highlight pre")) {
        const text = block.textContent?.trim() ?? "";
        block.classList.toggle("aligned", text.includes("\n") && text.includes("  "));
      }
      document.querySelectorAll("article .drawing").forEach(offerLarger);
      document.querySelectorAll(`article :is(${SCROLLERS})`).forEach(signScrolling);
    },
    { once: true },
  );
})();
