// The API key stays in this browser and travels only in the Authorization header.

import { dialog } from "./ui/dialog.js";
import { el, field } from "./ui/dom.js";

const STORED_AS = "codir-api-key";
let asking = null;

// Another tab has stored or forgotten the key.
addEventListener("storage", ({ key }) => key === STORED_AS && dispatchEvent(new Event("key-stored")));

export function storedKey() {
  return localStorage.getItem(STORED_AS);
}

/** A header holds one byte a character, and the service compares the key's UTF-8. */
export function authorization(key) {
  return `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
}

export function forgetKey() {
  localStorage.removeItem(STORED_AS);
  location.reload();
}

/** Resolves once there is a key to try other than `refused`. Waiting requests share one dialog. */
export async function askForKey(refused) {
  if (storedKey() !== refused) return;
  asking ??= prompt(refused).finally(() => (asking = null));
  await asking;
}

async function prompt(refused) {
  const input = el("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const body = [
    refused
      ? el("p", { class: "notice error", role: "alert" }, "The service refused that key.")
      : el("p", {}, "Enter the key that you were given, or the one that the service was started with."),
    field("API key", input),
  ];
  while (!(await dialog("codir is locked", body, { accept: "Unlock", cancel: null })));
  localStorage.setItem(STORED_AS, input.value.trim());
  dispatchEvent(new Event("key-stored"));
}
