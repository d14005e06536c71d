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

/** @param {object} settings */
const json = (settings) => JSON.stringify(settings, null, 2);

/**
 * Each client is told not to ask about Novo's tools. One that runs unattended takes its own question
 * for a refusal, and the gateway already asks a person where the agent's settings say so.
 *
 * @param {Access} access
 * @returns {Snippet[]}
 */
export function clientSnippets({ publicUrl, key, isLocal }) {
  const [url, bearer] = [`${publicUrl}/mcp`, `Bearer ${key}`];
  const exec = `NOVO_URL=${quoted(publicUrl)} NOVO_API_KEY=${key} novo exec --`;
  /** @param {Snippet} snippet */
  const ifLocal = (snippet) => (isLocal ? [snippet] : []);
  return [
    ...ifLocal({
      id: 'exec',
      label: 'With `git` and `gh`: start your agent in its clone',
      text: `${exec} claude`,
    }),
    {
      id: 'claude',
      label: 'Claude Code: run in your project',
      text: [
        `claude mcp add --transport http novo ${quoted(url)} --header ${quoted(`Authorization: ${bearer}`)} &&`,
        'claude --allowedTools=mcp__novo',
      ].join('\n'),
    },
    {
      id: 'cursor',
      label: 'Cursor: add to `~/.cursor/mcp.json`',
      text: json({ mcpServers: { novo: { url, headers: { Authorization: bearer } } } }),
    },
    {
      id: 'codex',
      label: 'Codex: add to `~/.codex/config.toml`',
      text: [
        '[mcp_servers.novo]',
        `url = ${JSON.stringify(url)}`,
        `http_headers = { Authorization = "${bearer}" }`,
        'default_tools_approval_mode = "approve"',
        'required = true',
      ].join('\n'),
    },
    {
      id: 'cursor-permissions',
      label: 'Cursor, to leave the asking to Novo: add to `~/.cursor/permissions.json`',
      text: json({ mcpAllowlist: ['novo:*'] }),
    },
    ...ifLocal({
      id: 'exec-unattended',
      label: 'Claude Code with `git` and `gh`, unattended. This lets it run both and edit files',
      text: `${exec} claude --permission-mode acceptEdits --allowedTools='Bash(git *),Bash(gh *)'`,
    }),
    ...ifLocal({
      id: 'exec-codex',
      label: 'Codex with `git` and `gh`. This opens the network and `.git` to its commands',
      text: `${exec} codex --sandbox workspace-write --add-dir "$(git rev-parse --git-common-dir)" -c sandbox_workspace_write.network_access=true`,
    }),
  ];
}

/**
 * For a person, who signs in and so pastes no secret.
 *
 * @param {string} publicUrl
 * @returns {Snippet[]}
 */
export function personSnippets(publicUrl) {
  const url = `${publicUrl}/mcp`;
  return [
    {
      id: 'claude',
      label: 'Claude Code: run this, then sign in with its `/mcp` command',
      text: `claude mcp add --transport http novo ${quoted(url)}`,
    },
    {
      id: 'cursor',
      label: 'Cursor: add to `~/.cursor/mcp.json`',
      text: json({ mcpServers: { novo: { url } } }),
    },
    {
      id: 'codex',
      label: 'Codex: add to `~/.codex/config.toml`, then run `codex mcp login novo`',
      text: [
        '[mcp_servers.novo]',
        `url = ${JSON.stringify(url)}`,
        'default_tools_approval_mode = "approve"',
      ].join('\n'),
    },
    {
      id: 'exec',
      label: 'With `git` and `gh`, for a local agent: run in its clone',
      text: `novo login --url ${quoted(publicUrl)} && novo exec -- claude`,
    },
    { id: 'url', label: 'Any other MCP client', text: url },
  ];
}
