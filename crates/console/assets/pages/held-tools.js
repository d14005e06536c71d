// The tools that a server has added or changed since it was attached, with each difference.

import { toast } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { h } from '../dom.js';
import { form } from '../form/form.js';
import { redraw } from '../router.js';
import { code, count, notice } from '../ui.js';
import { diffReader } from '../values.js';

/**
 * @param {import('./adapter-kinds.js').Adapter[]} adapters
 * @returns {Promise<Map<string, Api.HeldTool[]>>} By their server's id.
 */
export async function heldTools(adapters) {
  const untrusted = adapters.filter((each) => each.object === 'tool_server' && !each.trusted);
  /** @type {(server: { id: string }) => Promise<[string, Api.HeldTool[]]>} */
  const ask = async ({ id }) => [
    id,
    (await api('GET /v1/tool-servers/{id}/held-tools', { id })).tools,
  ];
  return new Map(await Promise.all(untrusted.map(ask)));
}

/**
 * Accepts exactly what it shows, so a tool that changes again meanwhile stays held.
 * @param {{ id: string, name: string }} server
 * @param {Api.HeldTool[]} tools
 */
export function reviewChanges({ id, name }, tools) {
  const body = { digests: tools.map(({ digest }) => digest) };
  const submit = async () => {
    await api('POST /v1/tool-servers/{id}/accept-tools', { id, body });
    redraw();
    toast(`Accepted ${count(tools.length, 'tool')}.`);
  };
  const fields = () => [
    notice('warn', 'Models follow what a tool says of itself. Accept only a change you expected.'),
    tools.map((tool) => [h('h3', {}, code(tool.name)), diffReader()(tool.diff)]),
  ];
  dialog(
    `Changed tools of ${name}`,
    form({ draft: null, fields, buttons: [{ label: 'Accept the changes', submit }] }),
  );
}
