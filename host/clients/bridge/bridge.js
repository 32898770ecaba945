// Starts the native hook for a client that has no command hooks. It holds no policy: the hook
// decides, and the code below this part applies the reply. protocol.hpp describes the messages.
import { spawn } from "node:child_process";

/** `gatehouse install` replaces this definition. `timeout` is in seconds. */
export const HANDLER = { command: "gatehouse", args: ["hook"], timeout: 660 };

/**
 * @typedef {object} HookEvent
 * @property {string} hook_event_name
 * @property {string} session_id
 * @property {string} cwd
 * @property {string} [agent_id]
 * @property {string} [prompt]
 * @property {string} [tool_name]
 * @property {string} [tool_use_id]
 * @property {unknown} [tool_input]
 * @property {object} [tool_output]
 * @property {boolean} [can_ask]
 * @property {boolean} [can_notify_agent]
 */

/**
 * @template [Output=never]
 * @typedef {object} HookReply
 * @property {"ask" | "deny"} [decision]
 * @property {string} [reason]
 * @property {string} [context]
 * @property {string} [user_message]
 * @property {Record<string, unknown>} [tool_input]
 * @property {Output} [tool_output]
 */

/** @typedef {{ signal?: AbortSignal, env?: NodeJS.ProcessEnv }} RunOptions */

/**
 * Returns the hook's standard output. Rejects unless the hook exits with status 0 in time.
 * @param {string} input
 * @param {RunOptions} options
 * @returns {Promise<string>}
 */
function runHook(input, options) {
  return new Promise((resolve, reject) => {
    // The event names its directory, and the client's own may have been removed.
    const child = spawn(HANDLER.command, HANDLER.args, { ...options, cwd: "/" });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error(`no reply in ${HANDLER.timeout} s`));
    }, HANDLER.timeout * 1000);
    let output = "";
    let errorOutput = "";
    child.on("error", (error) => {
      clearTimeout(timer);
      reject(error);
    });
    child.on("close", (status, signal) => {
      clearTimeout(timer);
      if (status === 0) resolve(output);
      else reject(new Error(`${signal ?? `exit status ${status}`} ${errorOutput}`.trim()));
    });
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (errorOutput += text));
    // EPIPE: the hook exited before the end of `input`, and its reply or status says why.
    child.stdin.on("error", () => {}).end(input);
  });
}

/**
 * Returns the non-empty `texts` as paragraphs.
 * @param {...(string | undefined)} texts
 */
export function joinParagraphs(...texts) {
  return texts.filter(Boolean).join("\n\n");
}

/** @param {string} text */
export function makeTextPart(text) {
  return { type: /** @type {const} */ ("text"), text };
}

/** The connection of one client to the hook. No method rejects. */
export class Bridge {
  #senderKey;
  #env;
  /**
   * The context from before each running call, which the model gets with the result.
   * @type {Map<string | undefined, string | undefined>}
   */
  #runningCalls = new Map();

  /**
   * @param {string} senderKey The member by which the hook detects the client.
   * @param {NodeJS.ProcessEnv} env The hook's environment.
   */
  constructor(senderKey, env) {
    this.#senderKey = senderKey;
    this.#env = env;
  }

  /**
   * If the hook fails, the reply has only `failure` and `user_message`.
   * @template [Output=never]
   * @param {HookEvent} event
   * @param {AbortSignal} [signal] Sends SIGTERM to the hook.
   * @returns {Promise<HookReply<Output> & { failure?: string }>}
   */
  async sendEvent(event, signal) {
    try {
      // The hook identifies an oversized event by its first bytes.
      const head = { [this.#senderKey]: 1, hook_event_name: event.hook_event_name };
      const input = JSON.stringify({ ...head, ...event });
      return JSON.parse((await runHook(input, { signal, env: this.#env })) || "{}");
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      const failure = `${HANDLER.command} failed (${cause}). Run: gatehouse doctor`;
      return { failure, user_message: `gatehouse: ${failure}` };
    }
  }

  /**
   * Sends a call that is about to run. A failure of the hook denies it.
   * @param {Omit<HookEvent, "hook_event_name">} call
   * @param {AbortSignal} [signal]
   * @returns {Promise<HookReply>}
   */
  async checkCall(call, signal) {
    const reply = await this.sendEvent({ hook_event_name: "PreToolUse", ...call }, signal);
    if (reply.failure) {
      return { decision: "deny", reason: `gatehouse blocked this call, since ${reply.failure}` };
    }
    if (reply.decision !== "deny") this.#runningCalls.set(call.tool_use_id, reply.context);
    return reply;
  }

  /**
   * Removes the record of a call that has no result. Returns whether there was one.
   * @param {string} callId
   */
  discardCall(callId) {
    return this.#runningCalls.delete(callId);
  }

  /**
   * Sends a call's result. If the hook fails, `output` may hold a secret and is withheld.
   * @template {object} Output
   * @param {Omit<HookEvent, "hook_event_name">} call
   * @param {boolean} isError
   * @param {Output} output
   * @param {(text: string) => Output} makeOutput Returns an output that consists of `text`.
   * @returns {Promise<HookReply<Output>>}
   */
  async checkResult(call, isError, output, makeOutput) {
    const earlierContext = this.#runningCalls.get(call.tool_use_id);
    this.#runningCalls.delete(call.tool_use_id);
    /** @type {HookReply<Output> & { failure?: string }} */
    const reply = await this.sendEvent({
      hook_event_name: isError ? "PostToolUseFailure" : "PostToolUse",
      can_notify_agent: true,
      ...call,
      tool_output: output,
    });
    if (reply.failure) {
      const notice = `The call ran, but gatehouse withheld its output, since ${reply.failure}`;
      return { tool_output: makeOutput(notice), user_message: reply.user_message };
    }
    return { ...reply, context: joinParagraphs(earlierContext, reply.reason, reply.context) };
  }
}
