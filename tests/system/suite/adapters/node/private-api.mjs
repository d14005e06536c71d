// An HTTPS server with the given key and certificate, and a proxy that tunnels to it alone.
// Prints the server's URL, the proxy's URL, and then each target that the proxy is asked for.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';

const [key, cert] = process.argv.slice(2).map((path) => readFileSync(path));
const api = https.createServer({ key, cert }, (_, response) => response.end('over TLS'));
const proxy = http.createServer().on('connect', (request, client) => {
  console.log(request.url);
  const server = connect(api.address().port, '127.0.0.1');
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  client.on('error', () => {}).pipe(server).on('error', () => {}).pipe(client);
});

for (const [scheme, server] of [['https', api], ['http', proxy]]) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  console.log(`${scheme}://127.0.0.1:${server.address().port}`);
}
