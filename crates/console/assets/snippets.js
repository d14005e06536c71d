// What a person pastes to connect each client. `cargo xtask clients` runs these very texts, so this
// module imports nothing and touches no page.

/**
 * @typedef {object} Access
 * @property {string} publicUrl The gateway's URL, without a slash at the end.
 * @property {string} key An agent key or a run token.
 * @property {boolean} isLocal Whether the agent brings its own files and shell.
 */

/**
 * @typedef {object} Snippet
 * @property {string} id
 * @property {string} label What to do with the text. Backticks mark code.
 * @property {string} text
 */

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * @param {Access} access
 * @returns {Snippet[]}
 */
export function clientSnippets({ publicUrl, key, isLocal }) {
  const [url, bearer] = [`${publicUrl}/mcp`, `Bearer ${key}`];
  const exec = {
    id: 'exec',
    label: 'With `git` and `gh`: start your agent in its clone',
    text: `NOVO_URL=${quoted(publicUrl)} NOVO_API_KEY=${key} novo exec -- claude`,
  };
  const cursor = { mcpServers: { novo: { url, headers: { Authorization: bearer } } } };
  return [
    ...(isLocal ? [exec] : []),
    {
      id: 'claude',
      label: 'Claude Code: run in your project',
      text: `claude mcp add --transport http novo ${quoted(url)} --header ${quoted(`Authorization: ${bearer}`)}`,
    },
    {
      id: 'cursor',
      label: 'Cursor: add to `~/.cursor/mcp.json`',
      text: JSON.stringify(cursor, null, 2),
    },
    {
      id: 'codex',
      label: 'Codex: add to `~/.codex/config.toml`',
      text: `[mcp_servers.novo]\nurl = ${JSON.stringify(url)}\nhttp_headers = { Authorization = "${bearer}" }`,
    },
  ];
}
