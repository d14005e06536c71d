// An environment that gives each thread a folder. It is not a sandbox: the agent can do whatever
// this process can, so run it in a container or a virtual machine of its own.
//
//   NOVO_SIGNING_SECRET=... node environment.mjs FOLDER
import { execFile } from 'node:child_process';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { serveCallbacks } from './callbacks.mjs';

const root = resolve(process.argv[2] ?? 'workspaces');
const TIMED_OUT = 124;

function run(cwd, program, args, timeoutSeconds = 120) {
  // The commands get PATH alone, which keeps the signing secret out of their environment.
  const options = { cwd, env: { PATH: process.env.PATH }, timeout: timeoutSeconds * 1000 };
  return new Promise((done) => {
    const child = execFile(program, args, options, (_, stdout, stderr) => {
      done({ exitCode: child.exitCode ?? TIMED_OUT, stdout, stderr });
    });
    child.stdin.end();
  });
}

const tools = {
  shell: (home, { command, timeoutSeconds }) =>
    run(home, 'bash', ['--norc', '-c', command], timeoutSeconds),

  // Novo pages whole files and whole lists itself. It asks for base64 to export an artifact.
  async read_file(home, { path, encoding = 'utf8' }) {
    return { content: await readFile(join(home, path), encoding), encoding };
  },

  async write_file(home, { path, content }) {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), content);
    return { size: Buffer.byteLength(content) };
  },

  async edit_file(home, { path, oldText, newText, replaceAll }) {
    const pieces = (await readFile(join(home, path), 'utf8')).split(oldText);
    const replacements = pieces.length - 1;
    if (replacements === 0 || (replacements > 1 && !replaceAll)) {
      throw new Error(`oldText occurs ${replacements} times.`);
    }
    await writeFile(join(home, path), pieces.join(newText));
    return { replacements };
  },

  async list_files(home, { path = '.', glob }) {
    if (glob) throw new Error('This environment has no globs. Use shell with find.');
    const entries = await readdir(join(home, path), { withFileTypes: true });
    const describe = (entry) => ({
      path: relative(home, join(home, path, entry.name)),
      type: entry.isDirectory() ? 'directory' : 'file',
    });
    return { data: entries.map(describe) };
  },

  async search_files(home, { query, path = '.', glob = '*' }) {
    const flags = ['-rnHIZP', `--include=${glob}`];
    const { exitCode, stdout, stderr } = await run(home, 'grep', [...flags, '--', query, path]);
    if (exitCode > 1) throw new Error(stderr);
    const matches = [...stdout.matchAll(/^(?:\.\/)?(.*)\0(\d+):(.*)$/gm)];
    return { data: matches.map(([, path, line, text]) => ({ path, line: Number(line), text })) };
  },
};

// The signature covers the body and not the URL, so the tool's name is taken from the body.
serveCallbacks(async ({ threadId, tool, input }) => {
  const home = join(root, threadId);
  await mkdir(home, { recursive: true });
  try {
    return { output: await tools[tool](home, input) };
  } catch (error) {
    return { error: { message: error.message } };
  }
});
