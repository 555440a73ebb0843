// Strings reach the page only through `h` and `textContent`, so they stay text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {WeakMap<HTMLElement, string>} */
const drawn = new WeakMap();

/**
 * Redraws a region only when its data has changed, and gives the focus back to
 * the control with the same id.
 * @param {HTMLElement} region
 * @param {unknown} data
 * @param {() => Node[]} draw
 */
export function redraw(region, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(region) === key) return;
  drawn.set(region, key);
  const focused = region.contains(document.activeElement) ? document.activeElement?.id : "";
  region.replaceChildren(...draw());
  if (focused) document.getElementById(focused)?.focus();
}
