// A result handler that keeps artifacts and oversized results as files in a folder.
//
//   NOVO_SIGNING_SECRET=... node result-handler.mjs FOLDER
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { serveCallbacks } from './callbacks.mjs';

const folder = process.argv[2] ?? 'results';
await mkdir(folder, { recursive: true });
const fileOf = (ref) => join(folder, basename(ref));

// A repeated callback has the same id and the same content, so storing it again changes nothing.
async function store({ id, content, encoding }) {
  await writeFile(fileOf(id), Buffer.from(content, encoding));
  return { ref: id };
}

async function recover({ ref, offset, length }) {
  const bytes = await readFile(fileOf(ref));
  return { content: bytes.subarray(offset, offset + length).toString() };
}

const handlers = {
  'artifact.export': store,
  'tool_result.archive': store,
  'tool_result.recover': recover,
};

serveCallbacks((callback) => handlers[callback.type](callback));
