// Building a page. A string always goes in as text.

export const $ = (id) => document.getElementById(id);

// Children may be nested lists. Those that are false or missing are left out.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

// Leaves the element, and the focus within it, alone while its items stay the same.
export function renderList(element, items, build) {
  const text = JSON.stringify(items);
  if (element.shown !== text) element.replaceChildren(...items.flatMap(build));
  element.shown = text;
}

// The second half of a double click may land on something that the first half brought up.
export function singleClicks(element) {
  const ignore = (event) => event.detail > 1 && (event.preventDefault(), event.stopImmediatePropagation());
  element.addEventListener("click", ignore, { capture: true });
}

export const labelled = (text, field) => make("label", {}, text, field);
export const listOf = (options, more = {}) =>
  make(
    "select",
    more,
    options.map((text) => new Option(text)),
  );
export const term = ([name, text]) => [make("dt", {}, name), make("dd", {}, text)];
export const WRITES = {
  not_made: "Not made",
  uncertain: "Sent, and not settled",
  partial: "Partly made",
  seen: "Made",
  verified: "Made, and read back",
};
