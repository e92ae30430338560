import { url } from "../api.js";
import { storedKey } from "../key.js";
import { dialog } from "../ui/dialog.js";
import { el } from "../ui/dom.js";

const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function showCurl(params, file) {
  const command = [
    `curl -X POST ${forShell(url("search", params))}`,
    storedKey() && '-H "Authorization: Bearer $CODIR_API_KEY"',
    // As the raw body, because -F gives a meaning to commas and semicolons in a file's name.
    file &&
      `-H 'Content-Type: application/octet-stream' --data-binary ${forShell(`@./${file.name}`)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
  const text = el("textarea", { readonly: true, rows: 5, "aria-label": "Command" }, command);
  const note = el("p", { class: "muted", role: "status" }, "Copy this into a shell.");
  dialog("This search as a command", [text, note], { accept: "Done", cancel: null });
  text.select();
  // Browsers offer the clipboard only on HTTPS and localhost; elsewhere the selection has to do.
  navigator.clipboard?.writeText(command).then(
    () => (note.textContent = "Copied to the clipboard."),
    () => {},
  );
}
