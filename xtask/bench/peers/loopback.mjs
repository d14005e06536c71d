// Neither peer has a setting for GitHub's address. This sends their requests to the benchmark's
// upstream, and refuses every other URL.
import process from "node:process";

const API = "https://api.github.com";
const send = globalThis.fetch;

globalThis.fetch = (url, options) => {
  if (!String(url).startsWith(`${API}/`)) throw new Error(`refused a request to ${url}`);
  return send(process.env.UPSTREAM_URL + String(url).slice(API.length), options);
};
