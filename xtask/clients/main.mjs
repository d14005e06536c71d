// Takes one client through one job. `tests/system/src/bin/clients.rs` starts this in a namespace.
// usage: node main.mjs claude|codex mcp|gh

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { claude } from './claude.mjs';
import { codex } from './codex.mjs';
import { byGh, byMcp } from './jobs.mjs';
import { ScriptedModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'run this with `cargo xtask clients`');
const [name, route] = process.argv.slice(2);
const client = name === 'claude' ? claude : codex;
const { NOVO_URL: publicUrl = '', NOVO_API_KEY: key = '', ...environment } = process.env;

/** The console's own texts, by id. Its folder is no npm package, so the module is loaded as data. */
async function snippets() {
  const source = readFileSync(new URL('../../crates/console/assets/snippets.js', import.meta.url));
  const { clientSnippets } = await import(
    `data:text/javascript;base64,${source.toString('base64')}`
  );
  const all = clientSnippets({ publicUrl, key, isLocal: route === 'gh' });
  return Object.fromEntries(all.map(({ id, text }) => [id, text]));
}

if (route === 'gh') {
  const clone = ['exec', '--', 'git', 'clone', '--quiet', 'git@github.com:acme/app.git', 'app'];
  execFileSync('novo', clone, { stdio: 'inherit' });
} else {
  execFileSync('git', ['init', '--quiet', 'app']);
}

const bin = `${environment.HOME}/bin`;
mkdirSync(bin);
const model = await ScriptedModel.start(client.dialect);
const { command, variables } = client.prepare({
  route,
  snippets: await snippets(),
  modelUrl: model.url,
  bin,
});
console.log(`$ ${command.replaceAll(key, 'KEY')}`);
const child = spawn('sh', ['-ec', command], {
  cwd: 'app',
  env: { ...environment, ...variables, PATH: `${bin}:${environment.PATH}` },
  stdio: ['ignore', 'pipe', 'pipe'],
});
let printed = '';
for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text));

try {
  const exit = once(child, 'exit');
  const job = model.play(route === 'gh' ? byGh : byMcp);
  await Promise.race([job, exit.then(() => assert.fail('the client ended before its job'))]);
  assert.equal((await exit)[0], 0);
  process.exit(0);
} catch (error) {
  console.error(`The client printed:\n${printed.slice(-4000)}\n`, error);
  process.exit(1);
}
