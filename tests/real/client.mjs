// The official TypeScript MCP client, driven by lines of JSON. Usage: client.mjs URL REVISION, with the key in $KEY.
import { createInterface } from "node:readline";

const [url, revision] = process.argv.slice(2);
// Each older revision is spoken by the release of the SDK that shipped with it.
const { Client, StreamableHTTPClientTransport } =
  revision >= "2025-11-25"
    ? await import("@modelcontextprotocol/client")
    : { ...(await import(`sdk-${revision}/client/index.js`)), ...(await import(`sdk-${revision}/client/streamableHttp.js`)) };

const transport = new StreamableHTTPClientTransport(new URL(url), {
  requestInit: { headers: { Authorization: `Bearer ${process.env.KEY}` } },
});
const capabilities = process.env.ELICIT ? { elicitation: { url: {} } } : {};
const options = revision === "2026-07-28" ? { versionNegotiation: { mode: "auto" }, capabilities } : {};
const client = new Client({ name: "arc0-tests", version: "1" }, options);

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
if (process.env.ELICIT) {
  // The test plays the person: it is told the page, and its next line is their answer.
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    console.log(JSON.stringify({ open: params.url }));
    return JSON.parse((await lines.next()).value);
  });
}
let initialized;
const request = client.request.bind(client);
client.request = async (message, ...rest) => {
  const result = await request(message, ...rest);
  if (message.method === "initialize") initialized = result.protocolVersion;
  return result;
};
await client.connect(transport);
console.log(JSON.stringify({ revision: initialized ?? client.getNegotiatedProtocolVersion() }));

for await (const line of lines) {
  const asked = JSON.parse(line);
  const answer = asked.tool ? client.callTool({ name: asked.tool, arguments: asked.arguments }) : client.listTools();
  console.log(JSON.stringify(await answer.catch((error) => ({ thrown: String(error) }))));
}
await client.close();
