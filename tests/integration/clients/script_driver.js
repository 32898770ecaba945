// Loads an installed gatehouse.js as its client does, calls one of its handlers, and prints the result.
//
//     node script_driver.js MODULE opencode1|opencode2|pi HANDLER < ARGUMENTS_JSON
//
// CHOICE is the user's answer to pi's dialog. Without it pi is headless, and "" leaves the dialog open.
// CLIENT_ARGUMENTS has the words of the client's command line.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [modulePath, client, handlerName] = process.argv.slice(2);
process.argv.push(...(process.env.CLIENT_ARGUMENTS?.split(" ") ?? []));
const entry = (await import(pathToFileURL(modulePath).href)).default;
const directory = process.cwd();
/** @type {unknown[]} */
const handlerArguments = JSON.parse(readFileSync(0, "utf8"));
/** @type {Record<string, (...values: unknown[]) => Promise<unknown>>} */
const handlers = {};

/** @type {(name: string, handler: (typeof handlers)[string]) => void} */
function addHandler(name, handler) {
  handlers[name] = handler;
}

/** @type {(title: string, choices: string[], options: { signal: AbortSignal }) => Promise<unknown>} */
async function showDialog(_title, _choices, { signal }) {
  if (process.env.CHOICE) return process.env.CHOICE;
  await once(signal, "abort");
  return undefined;
}

const session = { get: async () => ({}), synthetic: async () => {}, hook: addHandler };
const contextArguments = [];
if (client === "opencode1") {
  Object.assign(handlers, await entry.server({ directory, client: { session } }));
} else if (client === "opencode2") {
  await entry.setup({ location: { directory }, session, tool: { hook: addHandler } });
} else {
  entry({ on: addHandler });
  contextArguments.push({
    cwd: directory,
    hasUI: "CHOICE" in process.env,
    sessionManager: { getSessionId: () => "session-1" },
    ui: { select: showDialog, notify: () => {} },
  });
}

const outcome = await handlers[handlerName](...handlerArguments, ...contextArguments).then(
  (returned) => ({ returned }),
  (/** @type {Error} */ error) => ({ error: error.message }),
);
const report = JSON.stringify({ ...outcome, arguments: handlerArguments });
// After a Proceed, the hook that watches the dialog outlives the call.
process.stdout.write(report, () => process.exit());
