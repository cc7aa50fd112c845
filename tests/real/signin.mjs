// The official TypeScript MCP client, given nothing but a URL. Usage: signin.mjs URL
// It prints the page for a person to open, and then calls a tool for each line of JSON.
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const returned = Promise.withResolvers();
const listener = createServer((request, reply) => {
  returned.resolve(new URL(request.url, "http://localhost").searchParams);
  reply.end("Signed in.");
});
await new Promise((listening) => listener.listen(0, "127.0.0.1", listening));

const saved = {};
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "<b>TypeScript</b>", redirect_uris: [redirectUrl] },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (state) => void (saved.discovery = state),
  invalidateCredentials: () => void delete saved.tokens,
  redirectToAuthorization: (url) => console.log(JSON.stringify({ open: url })),
};
const transport = () => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
const newClient = () => new Client({ name: "arc0-tests", version: "1" });

const first = transport();
await newClient().connect(first).catch((error) => {
  if (!(error instanceof UnauthorizedError)) throw error;
});
await first.finishAuth(await returned.promise);
listener.close();
const client = newClient();
await client.connect(transport());
console.log("{}");

for await (const line of createInterface({ input: process.stdin })) {
  const { tool } = JSON.parse(line);
  console.log(JSON.stringify(await client.callTool({ name: tool, arguments: {} }).catch((error) => ({ thrown: String(error) }))));
}
