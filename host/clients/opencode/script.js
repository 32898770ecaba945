import { Bridge, joinParagraphs, makeTextPart } from "../bridge/bridge.js";

/** @import { Hooks, PluginInput } from "@opencode-ai/plugin" */
/** @import { Plugin } from "@opencode/plugin" */
/** @import { HookEvent, HookReply } from "../bridge/bridge.js" */

/** @typedef {{ sessionID: string, callId: string, tool: string, input: unknown }} ToolCall */

/**
 * What differs between the two versions of OpenCode.
 * @typedef {object} Client
 * @property {string} directory
 * @property {(sessionID: string) => Promise<string | undefined>} findParentId
 * @property {(message: string, sessionID: string) => Promise<unknown>} showMessage
 */

/** A shared server has the tmux variables of the terminal that started it, not of the session's. */
function makeHookEnvironment() {
  const isShared = process.argv.some((word) => word === "serve" || word === "web");
  if (!isShared || process.argv.includes("--stdio")) return process.env;
  const { TMUX: _socket, TMUX_PANE: _pane, ...env } = process.env;
  return env;
}

/** Sends the events of all sessions in one project directory. */
class SessionRouter {
  #client;
  #bridge = new Bridge("opencode_plugin", makeHookEnvironment());
  /** @type {Map<string, Promise<string>>} */
  #rootIds = new Map();
  /** @type {Map<string, Promise<HookReply & { failure?: string }>>} */
  #startReplies = new Map();

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /**
   * A subagent has a session of its own, which the hook takes as part of the user's.
   * @param {string} sessionID
   * @returns {Promise<string>}
   */
  #findRootId(sessionID) {
    const rootId =
      this.#rootIds.get(sessionID) ??
      this.#client.findParentId(sessionID).then(
        (parentId) => (parentId ? this.#findRootId(parentId) : sessionID),
        () => sessionID,
      );
    this.#rootIds.set(sessionID, rootId);
    return rootId;
  }

  /** @param {string} sessionID */
  async #describeSession(sessionID) {
    const rootId = await this.#findRootId(sessionID);
    const agentId = rootId === sessionID ? undefined : sessionID;
    return { session_id: rootId, agent_id: agentId, cwd: this.#client.directory };
  }

  /** @param {ToolCall} call */
  async #describeCall({ sessionID, callId, tool, input }) {
    const session = await this.#describeSession(sessionID);
    // The calls that a script of the `execute` tool makes share its ID.
    return { ...session, tool_name: tool, tool_use_id: `${callId} ${tool}`, tool_input: input };
  }

  /**
   * @template {HookReply<unknown>} Reply
   * @param {{ session_id: string }} event
   * @param {Reply} reply
   */
  #notifyUser(event, reply) {
    // A headless client has nowhere to show it, and the log has every loss and hold.
    if (reply.user_message) {
      this.#client.showMessage(reply.user_message, event.session_id).catch(() => {});
    }
    return reply;
  }

  /** @param {HookEvent} event */
  async #sendEvent(event) {
    return this.#notifyUser(event, await this.#bridge.sendEvent(event));
  }

  /**
   * Returns the guidance. OpenCode has no event for a session's start, so the first use sends one.
   * @param {string} sessionID
   */
  async loadGuidance(sessionID) {
    const session = await this.#describeSession(sessionID);
    const name = session.agent_id ? "SubagentStart" : "SessionStart";
    const pendingReply =
      this.#startReplies.get(sessionID) ?? this.#sendEvent({ hook_event_name: name, ...session });
    this.#startReplies.set(sessionID, pendingReply);
    const reply = await pendingReply;
    if (reply.failure) this.#startReplies.delete(sessionID);
    return reply.context;
  }

  /**
   * Sends a prompt or the end of a turn, unless it is a subagent's.
   * @param {string} sessionID
   * @param {Pick<HookEvent, "hook_event_name" | "prompt">} event
   */
  async sendTurnEvent(sessionID, event) {
    await this.loadGuidance(sessionID);
    const session = await this.#describeSession(sessionID);
    if (!session.agent_id) await this.#sendEvent({ ...session, ...event });
  }

  /**
   * Throws to block `call`. Returns its rewritten input, if any.
   * @param {ToolCall} call
   */
  async checkCall(call) {
    const event = await this.#describeCall(call);
    const reply = this.#notifyUser(event, await this.#bridge.checkCall(event));
    if (reply.decision === "deny") throw new Error(reply.reason);
    return reply.tool_input;
  }

  /**
   * See `Bridge.checkResult`.
   * @template {object} Output
   * @param {ToolCall} call
   * @param {boolean} isError
   * @param {Output} output
   * @param {(text: string) => Output} makeOutput
   */
  async checkResult(call, isError, output, makeOutput) {
    const event = await this.#describeCall(call);
    const reply = await this.#bridge.checkResult(event, isError, output, makeOutput);
    return this.#notifyUser(event, reply);
  }

  /**
   * Ends `call`, whose error the model has already received.
   * @param {ToolCall} call
   */
  async closeFailedCall(call) {
    const event = await this.#describeCall(call);
    if (this.#bridge.discardCall(event.tool_use_id)) {
      await this.#sendEvent({ hook_event_name: "PostToolUseFailure", ...event });
    }
  }
}

/**
 * The entry point of OpenCode 1.
 * @param {PluginInput} context
 * @returns {Promise<Hooks>}
 */
async function makeVersion1Hooks({ client, directory }) {
  const router = new SessionRouter({
    directory,
    findParentId: async (id) => (await client.session.get({ path: { id } })).data?.parentID,
    showMessage: async (message) => client.tui.showToast({ body: { message, variant: "warning" } }),
  });
  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const guidance = sessionID && (await router.loadGuidance(sessionID));
      if (guidance) system.push(guidance);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const texts = parts.map((part) => (part.type === "text" && !part.synthetic ? part.text : ""));
      const prompt = joinParagraphs(...texts);
      await router.sendTurnEvent(sessionID, { hook_event_name: "UserPromptSubmit", prompt });
    },
    "tool.execute.before": async ({ sessionID, callID: callId, tool }, { args }) => {
      // OpenCode ignores a new object.
      Object.assign(args, await router.checkCall({ sessionID, callId, tool, input: args }));
    },
    "tool.execute.after": async ({ sessionID, callID: callId, tool, args: input }, toolResult) => {
      // An MCP tool's result has `content` in place of `output`.
      const result = /** @type {{ output?: string, content?: object[] }} */ (toolResult);
      const reply = await router.checkResult(
        { sessionID, callId, tool, input },
        false,
        result.content ? { content: result.content } : { output: result.output },
        (text) => (result.content ? { content: [makeTextPart(text)] } : { output: text }),
      );
      Object.assign(result, reply.tool_output);
      if (!reply.context) return;
      if (result.content) result.content.push(makeTextPart(reply.context));
      else result.output = joinParagraphs(result.output, reply.context);
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") {
        await router.sendTurnEvent(event.properties.sessionID, { hook_event_name: "Stop" });
      } else if (event.type === "message.part.updated") {
        // A tool that throws raises no `tool.execute.after`.
        const { part } = event.properties;
        if (part.type !== "tool" || part.state.status !== "error") return;
        const { sessionID, callID: callId, tool } = part;
        await router.closeFailedCall({ sessionID, callId, tool, input: part.state.input });
      }
    },
  };
}

/**
 * The entry point of OpenCode 2. OpenCode 1 calls it too, without `context.tool`.
 * @param {Plugin.Context} context
 */
async function registerVersion2Hooks(context) {
  if (!context.tool) return;
  const { session } = context;
  const router = new SessionRouter({
    directory: context.location.directory,
    findParentId: async (sessionID) => (await session.get({ sessionID })).parentID,
    // The transcript shows `description`, and the model gets `text`.
    showMessage: async (description, sessionID) =>
      session.synthetic({
        sessionID,
        description,
        text: "gatehouse displayed a notice to the user.",
        resume: false,
      }),
  });
  await context.tool.hook("execute.before", async (event) => {
    event.input = (await router.checkCall({ ...event, callId: event.id })) ?? event.input;
  });
  await context.tool.hook("execute.after", async (event) => {
    const call = { ...event, callId: event.id };
    if (event.status === "error") {
      const original = { message: event.error.message };
      const reply = await router.checkResult(call, true, original, (message) => ({ message }));
      const value = joinParagraphs((reply.tool_output ?? original).message, reply.context);
      Object.defineProperty(event.error, "message", { value });
      return;
    }
    // The model reads `content`, and a script of the `execute` tool reads `output`.
    const original = { content: event.result.content, output: event.result.output };
    const reply = await router.checkResult(call, false, original, (text) => ({
      content: [makeTextPart(text)],
      output: text,
    }));
    const result = { ...event.result, ...reply.tool_output };
    if (reply.context) {
      const { content = [] } = result;
      const parts = typeof content === "string" ? [makeTextPart(content)] : content;
      result.content = [...parts, makeTextPart(reply.context)];
    }
    event.result = result;
  });
  await session.hook("context", async ({ sessionID, system }) => {
    const guidance = await router.loadGuidance(sessionID);
    if (guidance) system.push(makeTextPart(guidance));
  });
  await session.hook("prompt", ({ sessionID, prompt }) =>
    router.sendTurnEvent(sessionID, { hook_event_name: "UserPromptSubmit", prompt: prompt.text }),
  );
  await session.hook("experimental.idle", ({ sessionID }) =>
    router.sendTurnEvent(sessionID, { hook_event_name: "Stop" }),
  );
}

export default { id: "gatehouse", server: makeVersion1Hooks, setup: registerVersion2Hooks };
