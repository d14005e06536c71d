// Runs a command in a network namespace, where one loopback port leads out through a socket.
// usage: node bridge.mjs PORT SOCKET COMMAND...

import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';
import { constants } from 'node:os';
import { pipeline } from 'node:stream';

const [port, path, program, ...rest] = process.argv.slice(2);
const server = createServer({ allowHalfOpen: true, noDelay: true }, (inner) => {
  const outer = connect({ path, allowHalfOpen: true });
  const closeBoth = (error) => error && [inner, outer].forEach((each) => each.destroy());
  pipeline(inner, outer, closeBoth);
  pipeline(outer, inner, closeBoth);
});
server.listen(Number(port), '127.0.0.1', () => {
  spawn(program, rest, { stdio: 'inherit' }).on('exit', (code, signal) =>
    process.exit(code ?? 128 + constants.signals[signal]),
  );
});
