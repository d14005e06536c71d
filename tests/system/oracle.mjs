// Answers the tests' questions with npm packages: one line of JSON in, one line out.
import { createInterface } from "node:readline";

let schema;

async function githubsSchema(graphql) {
  return (schema ??= graphql.buildClientSchema((await import("@octokit/graphql-schema")).schema.json));
}

const answers = {
  // What GitHub's schema finds wrong with a GraphQL document and its variables.
  async graphql({ query, variables }) {
    const graphql = await import("graphql");
    const schema = await githubsSchema(graphql);
    const document = graphql.parse(query);
    const declared = graphql.getOperationAST(document).variableDefinitions;
    const errors = [
      ...graphql.validate(schema, document),
      ...(graphql.getVariableValues(schema, declared, variables).errors ?? []),
    ];
    return errors.map((error) => error.message);
  },

  // What the gateway's own schema lists that GitHub's lacks, or has with another type.
  async subschema(source) {
    const graphql = await import("graphql");
    const schema = await githubsSchema(graphql);
    const { definitions } = graphql.parse(source);
    const views = new Map();
    for (const { name, directives } of definitions) {
      const of = directives.find((directive) => directive.name.value === "of");
      if (of) views.set(name.value, of.arguments[0].value.value);
    }
    const real = (name) => views.get(name) ?? name.replace(/^(.+)Connection$/, (_, item) => `${real(item)}Connection`);
    const named = (type) => (type.type ? named(type.type) : real(type.name.value));

    const faults = [];
    const compare = (place, ours, theirs) => {
      const found = theirs.find(({ name }) => name === ours.name.value);
      const here = `${place}.${ours.name.value}`;
      if (!found || (ours.type && named(ours.type) !== graphql.getNamedType(found.type).name)) {
        return faults.push(here);
      }
      for (const argument of ours.arguments ?? []) compare(here, argument, found.args);
    };
    for (const ours of definitions) {
      const theirs = schema.getType(real(ours.name.value));
      const members = graphql.isUnionType(theirs) ? theirs.getTypes() : theirs?.getValues?.();
      for (const part of ours.fields ?? ours.values ?? ours.types) {
        compare(ours.name.value, part, members ?? Object.values(theirs?.getFields() ?? {}));
      }
    }
    return faults;
  },

  async tokens(text) {
    return (await import("gpt-tokenizer/encoding/o200k_base")).countTokens(text);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [question, input] = JSON.parse(line);
  console.log(JSON.stringify(await answers[question](input)));
}
