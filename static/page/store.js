// Where the site's files are kept for a visit with no network.

/** @param {string} base Any page of the site. Sites that share an origin get a store each. */
export async function openStore(base) {
  return caches.open(`playground ${new URL(".", base).pathname}`);
}
