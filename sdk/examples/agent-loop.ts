import { generateText, type LanguageModel, stepCountIs } from 'ai';
import type { Novo, ToolCall } from 'novoagents';

const MAX_STEPS = 30;

export interface Task {
  agentId: string;
  model: LanguageModel;
  prompt: string;
  /** Tells a person that a write is waiting. The call's `text` has the link. */
  onApproval: (call: ToolCall) => unknown;
}

/** Lets a model work on a task with an agent's tools, and returns its last words. */
export async function runAgent(novo: Novo, task: Task): Promise<string> {
  const run = await novo.runs.create({ agentId: task.agentId });
  try {
    const { text } = await generateText({
      model: task.model,
      system: run.instructions,
      prompt: task.prompt,
      tools: await novo.runs.aiTools(run.id, { onApproval: task.onApproval }),
      stopWhen: stepCountIs(MAX_STEPS),
    });
    await novo.runs.complete(run.id);
    return text;
  } catch (error) {
    await novo.runs.cancel(run.id);
    throw error;
  }
}
