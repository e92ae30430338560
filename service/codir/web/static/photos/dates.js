// `taken_at` is the camera's clock, so it is shown as it stands, in no time zone.

function clock({ metadata }) {
  const [written] = String(metadata.taken_at).match(/^\d{4}-\d\d-\d\d(T\d\d:\d\d)?/) ?? [""];
  const hasTime = written.includes("T");
  const date = new Date(hasTime ? `${written}Z` : written);
  return isNaN(date) ? null : { date, hasTime };
}

const style = (options) => new Intl.DateTimeFormat(undefined, { timeZone: "UTC", ...options });
const MONTH = style({ month: "long", year: "numeric" });
const DAY = style({ dateStyle: "medium" });
const MINUTE = style({ dateStyle: "medium", timeStyle: "short" });

export function monthOf(photo) {
  const taken = clock(photo);
  return taken ? MONTH.format(taken.date) : String(photo.metadata.taken_at ?? "No date");
}

export function takenAt(photo) {
  const taken = clock(photo);
  return taken ? (taken.hasTime ? MINUTE : DAY).format(taken.date) : photo.metadata.taken_at;
}
