// The reference MCP server, confined to a free port on loopback. By itself it listens everywhere.
import { Server } from 'node:net';

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => {
    process.stdout.write(`http://${this.address().address}:${this.address().port}/mcp\n`);
  });
};
console.log = console.error = () => {};

await import('@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js');
