// Answers the tests' questions with npm packages: one line of JSON in, one line out.
import { createInterface } from "node:readline";

let schema;

const answers = {
  // What GitHub's schema finds wrong with a GraphQL document and its variables.
  async graphql({ query, variables }) {
    const graphql = await import("graphql");
    schema ??= graphql.buildClientSchema((await import("@octokit/graphql-schema")).schema.json);
    const document = graphql.parse(query);
    const declared = graphql.getOperationAST(document).variableDefinitions;
    const errors = [
      ...graphql.validate(schema, document),
      ...(graphql.getVariableValues(schema, declared, variables).errors ?? []),
    ];
    return errors.map((error) => error.message);
  },

  async tokens(text) {
    return (await import("gpt-tokenizer/encoding/o200k_base")).countTokens(text);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [question, input] = JSON.parse(line);
  console.log(JSON.stringify(await answers[question](input)));
}
