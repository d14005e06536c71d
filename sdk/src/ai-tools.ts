import type { NewToolCall, ToolCall, ToolSpec } from './generated/types.js';

type Input = Record<string, unknown>;

/** A tool as the Vercel AI SDK takes it. Its result is the text that a model should read. */
export interface AiTool {
  description: string;
  inputSchema: StandardSchema;
  execute(
    input: Input,
    context: { toolCallId: string; abortSignal?: AbortSignal },
  ): Promise<string>;
}

/** The Standard Schema and Standard JSON Schema interfaces, which many frameworks take. */
interface StandardSchema {
  '~standard': {
    version: 1;
    vendor: string;
    validate(value: unknown): { value: Input } | { issues: { message: string }[] };
    jsonSchema: { input(): Input; output(): Input };
  };
}

export function aiTool(
  spec: ToolSpec,
  call: (toolCall: NewToolCall, signal?: AbortSignal) => Promise<ToolCall>,
): AiTool {
  return {
    description: spec.description,
    inputSchema: schemaOf(spec.inputSchema),
    async execute(input, { toolCallId, abortSignal }) {
      return (await call({ id: toolCallId, name: spec.name, input }, abortSignal)).text;
    },
  };
}

/** The gateway checks the fields, and tells the model what to mend. */
function schemaOf(jsonSchema: Input): StandardSchema {
  const copy = () => structuredClone(jsonSchema);
  const isObject = (value: unknown): value is Input =>
    typeof value === 'object' && value !== null && !Array.isArray(value);
  return {
    // The AI SDK's own form comes first there. It would close the free-form objects of the other.
    ...{ [Symbol.for('vercel.ai.schema')]: true, jsonSchema, validate: undefined },
    '~standard': {
      version: 1,
      vendor: 'novoagents',
      validate: (value) =>
        isObject(value) ? { value } : { issues: [{ message: 'Use an object' }] },
      jsonSchema: { input: copy, output: copy },
    },
  };
}
