/** @import { Actions, Bridge } from "../workbench.js" */

/** @type {Bridge} */
const bridge = Reflect.get(window, "workbench");

export const onOverview = bridge.onOverview;

/**
 * Performs one of the main process's actions, and throws its error.
 * @template {keyof Actions} Name
 * @param {Name} name
 * @param {Parameters<Actions[Name]>} input
 */
export async function perform(name, ...input) {
  const { value, error } = await bridge.perform(name, input[0]);
  if (error !== undefined) throw new Error(error);
  return /** @type {Awaited<ReturnType<Actions[Name]>>} */ (value);
}
