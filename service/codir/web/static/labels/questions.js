// The course of a review: which photo is asked about, the answers given, and taking one back.

import { imagePath, json, labelPath, send } from "../api.js";
import { collectionChanged } from "../catalog.js";
import { onceReady } from "./naming.js";

const ROUND = 10;
const MOST_SKIPS = 90; // each makes the next round's request longer

/** Calls `onChange` whenever `state` has changed. The next photo never waits for an answer's trip. */
export function questions(name, onChange) {
  const state = { label: null, queue: [], answered: [], isLoading: true, error: null };
  let saving = Promise.resolve();
  let turn = 0;

  function update(changes) {
    Object.assign(state, changes);
    onChange(state);
  }

  /** Lets the count follow the answers so far. Then, if the round is over, starts another. */
  async function follow() {
    const mine = ++turn;
    try {
      await saving;
      if (mine !== turn) return;
      await onceReady(name, (label) => mine === turn && update({ label }));
      if (mine !== turn || state.queue.length) return;
      const seen = new Set(state.answered.map(({ photo }) => photo.id));
      const skips = state.answered.filter(({ answer }) => answer === null).length;
      const params = { limit: ROUND + Math.min(skips, MOST_SKIPS) };
      const { images } = await json(`${labelPath(name)}/review`, { params });
      const queue = images.filter(({ id }) => !seen.has(id)).slice(0, ROUND);
      if (mine === turn) update({ queue, isLoading: false });
    } catch (error) {
      if (mine === turn) update({ error, isLoading: false });
    }
  }

  /** Marks are sent in order. If one is not stored, `revert` says what the page shows instead. */
  function save(photo, answer, revert) {
    saving = saving
      .then(() => send("PATCH", imagePath(photo.id), { labels: { [name]: answer } }))
      .then(
        () => collectionChanged({ marked: [photo.id] }),
        (error) => update({ error, isLoading: false, ...revert() }),
      );
  }

  const without = (photo) => ({
    queue: state.queue.filter(({ id }) => id !== photo.id),
    answered: state.answered.filter((each) => each.photo.id !== photo.id),
  });

  function askAgain(photo) {
    const { queue, answered } = without(photo);
    return { queue: [photo, ...queue], answered };
  }

  function record(photo, answer) {
    const { queue, answered } = without(photo);
    return { queue, answered: [...answered, { photo, answer }] };
  }

  /** True, false, or null to skip. */
  function answer(value) {
    const [photo] = state.queue;
    if (!photo) return;
    update({ ...record(photo, value), isLoading: state.queue.length === 1, error: null });
    if (value !== null) save(photo, value, () => askAgain(photo));
    follow();
  }

  function undo() {
    if (!state.answered.length) return;
    const { photo, answer: given } = state.answered.at(-1);
    update({ ...askAgain(photo), isLoading: false, error: null });
    if (given !== null) save(photo, null, () => record(photo, given));
    follow();
  }

  follow();
  return { answer, undo };
}
