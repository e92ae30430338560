// The address is the page's whole state: `#search?id=…&replace=dog&with=cat`.
// Its parameters are the HTTP API's own, so a search goes to the service as it stands.

export const DEFAULT_COLLECTION = "default";

// The collection stands before the `#`, as in `?collection=acme#photos`. So a change of collection
// loads the page anew, and nothing that it holds in memory can reach another.
export const collection =
  new URLSearchParams(location.search).get("collection") || DEFAULT_COLLECTION;

export function collectionLink(name) {
  const query = name === DEFAULT_COLLECTION ? "" : `?${new URLSearchParams({ collection: name })}`;
  return location.pathname + query;
}

/** Returns a `codir` command so that it works on this collection. */
export function forCollection(command) {
  return collection === DEFAULT_COLLECTION ? command : `${command} --collection ${collection}`;
}

export function current() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { view: view || "photos", params: new URLSearchParams(query) };
}

export function link(view, params = {}) {
  const query = String(new URLSearchParams(params));
  return query ? `#${view}?${query}` : `#${view}`;
}

export function go(view, params) {
  location.hash = link(view, params);
}

/** Goes there in place of the present entry in the browser's history. */
export function goInstead(view, params) {
  location.replace(link(view, params));
}

/** The view on show, with a photo open in the viewer above it. */
export function photoLink(id) {
  const { view, params } = current();
  return link(view, changed(params, { photo: id }));
}

/** A copy of `params` in which each name in `changes` has the given value or values, or none. */
export function changed(params, changes) {
  const copy = new URLSearchParams(params);
  for (const [name, values] of Object.entries(changes)) {
    copy.delete(name);
    for (const value of [values ?? []].flat()) copy.append(name, value);
  }
  return copy;
}

export function others(params, name, value) {
  return params.getAll(name).filter((each) => each !== value);
}
