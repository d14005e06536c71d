// Prints a file of src/generated from openapi.json: `node scripts/generate.js types|resources|routes`.
// `cargo xtask generate` runs it and keeps what it prints.

import { readFileSync } from 'node:fs';

import openapiTypescript, { astToString } from 'openapi-typescript';

const HEADER = '// Generated from openapi.json by `cargo xtask generate`. Do not edit.\n\n';
/** Lines of comment that only repeat the type. */
const NOISE = /^ *\/?\*+ (@constant|@default null|@enum \{\w+\}|Format: u?int\d*)( \*\/)?\n/gm;
/** Adapters are registered, so their `create` also goes by that name. */
const ADAPTERS = new Set([
  'environments',
  'httpConnections',
  'resultHandlers',
  'secretContexts',
  'secrets',
  'toolApprovalHooks',
  'toolServers',
]);

const document = JSON.parse(readFileSync(new URL('../openapi.json', import.meta.url), 'utf8'));
const { schemas } = document.components;

const capitalized = (name) => name[0].toUpperCase() + name.slice(1);
const nameOf = (schema) => schema.$ref.split('/').at(-1);
const jsonSchemaOf = (message) => message?.content['application/json']?.schema;
const listedType = (schema) =>
  schema?.properties?.object?.const === 'list' ? nameOf(schema.properties.data.items) : undefined;

const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => {
    const [group, name] = operation.operationId.split('.');
    const parametersIn = (place) =>
      (operation.parameters ?? []).filter((each) => each.in === place);
    return {
      ...operation,
      group,
      name,
      path,
      method: method.toUpperCase(),
      ids: parametersIn('path').map((each) => each.name),
      query: parametersIn('query'),
      creates: parametersIn('header').some((each) => each.name === 'Idempotency-Key'),
      queryType: `${capitalized(group)}${capitalized(name)}Query`,
    };
  }),
);

function querySchema(parameters) {
  const fields = parameters.map(({ name, description, schema }) => [
    name,
    { ...schema, description },
  ]);
  const required = parameters.filter((each) => each.required).map((each) => each.name);
  return { type: 'object', properties: Object.fromEntries(fields), required };
}

/** Each schema becomes a type of its own name. Lists are left to the generic `Page`. */
async function types() {
  const queries = operations
    .filter(({ query }) => query.length > 0)
    .map(({ queryType, query }) => [queryType, querySchema(query)]);
  const named = [...Object.entries(schemas).filter(([, each]) => !listedType(each)), ...queries];
  const { openapi, info } = document;
  const source = { openapi, info, components: { schemas: Object.fromEntries(named) } };
  const nodes = await openapiTypescript(source, { defaultNonNullable: false });
  const { members } = nodes.find((node) => node.name?.text === 'components');
  const declarations = members[0].type.members.map((member) =>
    astToString(member).replace(/^(\w+): /m, 'export type $1 = '),
  );
  return declarations
    .join('\n')
    .replaceAll(/components\["schemas"\]\["(\w+)"\]/g, '$1')
    .replaceAll('@description ', '')
    .replaceAll(NOISE, '');
}

function method(operation, name) {
  const { ids, query, queryType, requestBody, responses } = operation;
  const optional = (isRequired) => (isRequired ? '' : '?');
  const parameters = ids.map((id) => `${id}: string`);
  const path = ids.length
    ? `path\`${operation.path.replaceAll('{', '${')}\``
    : `'${operation.path}'`;
  const fields = [`method: '${operation.method}'`, `path: ${path}`];
  if (requestBody) {
    parameters.push(
      `body${optional(requestBody.required)}: Api.${nameOf(jsonSchemaOf(requestBody))}`,
    );
    fields.push('body');
  }
  if (query.length) {
    parameters.push(`query${optional(query.some((each) => each.required))}: Api.${queryType}`);
    fields.push('query');
  }
  if (operation.creates) fields.push('creates: true');
  const [returned, send] = resultOf(jsonSchemaOf(responses[200] ?? responses[201]));
  return [
    `  /** ${operation.summary}. */`,
    `  ${name}(${[...parameters, 'options?: RequestOptions'].join(', ')}): ${returned} {`,
    `    return this.${send}({ ${fields.join(', ')} }, options);`,
    '  }',
  ].join('\n');
}

/** A method's return type, and what it sends with. */
function resultOf(schema) {
  if (!schema) return ['Promise<Response>', 'transport.open'];
  const item = listedType(schemas[nameOf(schema)]);
  return item
    ? [`Pages<Api.${item}>`, 'pages']
    : [`Promise<Api.${nameOf(schema)}>`, 'transport.json'];
}

function resources() {
  const groups = [...new Set(operations.map(({ group }) => group))].sort();
  const classOf = (group) => `${capitalized(group)}Resource`;
  const namesOf = ({ group, name }) =>
    name === 'create' && ADAPTERS.has(group) ? [name, 'register'] : [name];
  const classes = groups.map((group) => {
    const methods = operations
      .filter((operation) => operation.group === group)
      .flatMap((operation) => namesOf(operation).map((name) => method(operation, name)));
    return `export class ${classOf(group)} extends Resource {\n${methods.join('\n\n')}\n}\n`;
  });
  return [
    "import { type Pages, Resource } from '../resource.js';",
    "import { path, type RequestOptions } from '../transport.js';",
    "import type * as Api from './types.js';\n",
    ...classes,
    'export class Resources extends Resource {',
    ...groups.map((group) => `  readonly ${group} = new ${classOf(group)}(this.transport);`),
    '}\n',
  ].join('\n');
}

/** What each route takes and gives, by its method and path. The console is checked against it. */
function routes() {
  const entry = ({ method, path, ids, query, queryType, requestBody, responses }) => {
    const request = ids.map((id) => `${id}: string`);
    if (query.length) request.push(`query?: Api.${queryType}`);
    if (requestBody) {
      request.push(
        `body${requestBody.required ? '' : '?'}: Api.${nameOf(jsonSchemaOf(requestBody))}`,
      );
    }
    const schema = jsonSchemaOf(responses[200] ?? responses[201]);
    const item = schema && listedType(schemas[nameOf(schema)]);
    const reply = item ? `Page<Api.${item}>` : schema ? `Api.${nameOf(schema)}` : 'unknown';
    const taken = request.length ? `{ ${request.join('; ')} }` : 'object';
    return `  '${method} ${path}': { request: ${taken}; reply: ${reply} };`;
  };
  return [
    "import type * as Api from './types.js';\n",
    'interface Page<T> {\n  data: T[];\n  hasMore: boolean;\n  nextCursor: string | null;\n}\n',
    'export interface Routes {',
    ...operations.map(entry),
    '}\n',
  ].join('\n');
}

process.stdout.write(HEADER + (await { types, resources, routes }[process.argv[2]]()));
