import { isAdministrator } from "../collections/access.js";

/** Returns whether a photo has a file on the server. Only the administrator is told the paths. */
export function hasFile({ sources, metadata }) {
  return isAdministrator() ? sources.length > 0 : "folder" in metadata;
}
