// Opens an issue through the gateway. It needs NOVO_API_KEY, an admin key, and a ready connection.

import { Novo } from 'novoagents';

const novo = new Novo();

const connections = await novo.githubConnections.list();
const connection = connections.data.find((each) => each.supportsRepositoryTools);
const agent = await novo.agents.create({
  workspace: { type: 'managed', filesystem: true, shell: true },
  capabilities: {
    github: { connectionId: connection.id, repositories: [connection.access.repositories[0]] },
  },
});
const run = await novo.runs.create({ agentId: agent.id });

// This is all that an agent holds. It cannot approve its own writes.
const asAgent = new Novo({ apiKey: run.token });
const call = await asAgent.runs.callToolAndWait(
  run.id,
  { name: 'github_create_issue', input: { title: 'Hello from Novo' } },
  // In real use a person decides, in the console or with `novo approvals`.
  { onApproval: ({ approvalId }) => novo.approvals.approve(approvalId) },
);
console.log(call.text);
await novo.runs.complete(run.id);
