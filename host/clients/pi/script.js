import { Bridge, HANDLER, joinParagraphs, makeTextPart } from "../bridge/bridge.js";

/** @import { ExtensionAPI, ExtensionContext, ToolCallEvent, ToolResultEvent } from "@earendil-works/pi-coding-agent" */
/** @import { HookEvent, HookReply } from "../bridge/bridge.js" */

/** @param {ExtensionContext} context */
function describeSession(context) {
  return { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
}

/**
 * @param {ToolCallEvent | ToolResultEvent} event
 * @param {ExtensionContext} context
 */
function describeCall(event, context) {
  return {
    ...describeSession(context),
    can_ask: context.hasUI,
    tool_name: event.toolName,
    tool_use_id: event.toolCallId,
    tool_input: event.input,
  };
}

/**
 * @param {HookReply<unknown>} reply
 * @param {ExtensionContext} context
 */
function notifyUser({ user_message: message }, context) {
  if (!message) return;
  if (context.hasUI) context.ui.notify(message, "warning");
  else console.error(message);
}

/** @param {string} content */
function makeHiddenMessage(content) {
  return { customType: "gatehouse", content, display: false };
}

/**
 * Shows `question` in a dialog. Returns the reason to block `call`, or undefined to run it.
 * @param {Bridge} bridge
 * @param {Omit<HookEvent, "hook_event_name">} call
 * @param {string} question
 * @param {ExtensionContext} context
 */
async function askUser(bridge, call, question, context) {
  const dialog = new AbortController();
  const watcher = new AbortController();
  /** @type {string | undefined} */
  let denial;
  // The hook denies a hold whose time has run out or whose target has changed.
  void bridge
    .sendEvent({ hook_event_name: "PermissionRequest", ...call }, watcher.signal)
    .then((reply) => {
      denial = reply.decision === "deny" ? reply.reason : undefined;
      return denial && dialog.abort();
    });
  // Enter selects the first choice.
  const choice = await context.ui.select(question, ["Cancel", "Proceed"], {
    signal: AbortSignal.any([
      dialog.signal,
      AbortSignal.timeout(HANDLER.timeout * 1000),
      ...(context.signal ? [context.signal] : []),
    ]),
  });
  if (choice === "Proceed" && !denial) return undefined;
  watcher.abort();
  return denial ?? `The user did not approve this call, so it did not run.\n\n${question}`;
}

/** @param {ExtensionAPI} pi */
export default function registerHooks(pi) {
  const bridge = new Bridge("pi_extension", process.env);
  let pendingContext = "";
  let isContinuation = false;

  /**
   * Sends an event that has no call. Returns its context for the model.
   * @param {Omit<HookEvent, "session_id" | "cwd">} event
   * @param {ExtensionContext} context
   */
  async function sendSessionEvent(event, context) {
    const reply = await bridge.sendEvent({ ...describeSession(context), ...event });
    notifyUser(reply, context);
    return reply.context ?? "";
  }

  /**
   * @param {unknown} _event
   * @param {ExtensionContext} context
   */
  async function loadGuidance(_event, context) {
    const event = { hook_event_name: "SessionStart", can_notify_agent: true };
    pendingContext = await sendSessionEvent(event, context);
  }

  pi.on("session_start", loadGuidance);
  pi.on("session_compact", loadGuidance);

  pi.on("before_agent_start", async (start, context) => {
    // Another extension's message starts a run too, but is not the user's prompt.
    const event = { hook_event_name: "UserPromptSubmit", can_notify_agent: true };
    const notice =
      "prompt" in start ? await sendSessionEvent({ ...event, prompt: start.prompt }, context) : "";
    const content = joinParagraphs(pendingContext, notice);
    pendingContext = "";
    isContinuation = false;
    return content ? { message: makeHiddenMessage(content) } : undefined;
  });

  pi.on("tool_call", async (event, context) => {
    const call = describeCall(event, context);
    const reply = await bridge.checkCall(call, context.signal);
    notifyUser(reply, context);
    let reason = reply.decision === "deny" ? reply.reason : undefined;
    if (reply.decision === "ask") reason = await askUser(bridge, call, reply.reason ?? "", context);
    if (reason !== undefined) {
      bridge.discardCall(event.toolCallId);
      return { block: true, reason };
    }
    Object.assign(event.input, reply.tool_input);
    return undefined;
  });

  pi.on("tool_result", async (event, context) => {
    /** @type {Pick<ToolResultEvent, "content" | "structuredContent">} */
    const original = { content: event.content, structuredContent: event.structuredContent };
    const call = describeCall(event, context);
    const reply = await bridge.checkResult(call, event.isError, original, (text) => ({
      content: [makeTextPart(text)],
    }));
    notifyUser(reply, context);
    if (!reply.context) return reply.tool_output;
    const output = reply.tool_output ?? original;
    return { ...output, content: [...output.content, makeTextPart(reply.context)] };
  });

  pi.on("agent_before_settle", async ({ entries }, context) => {
    // A notice starts one more turn, whose end must not start another.
    const event = { hook_event_name: "Stop", can_notify_agent: !isContinuation };
    const notice = await sendSessionEvent(event, context);
    if (!notice) return undefined;
    isContinuation = true;
    const entry = { type: /** @type {const} */ ("custom_message"), ...makeHiddenMessage(notice) };
    return { entries: [...entries, entry], continue: true };
  });

  pi.on("agent_settled", async ({ aborted }, context) => {
    if (aborted) await sendSessionEvent({ hook_event_name: "Interrupt" }, context);
  });

  pi.on("session_shutdown", async (_event, context) => {
    await sendSessionEvent({ hook_event_name: "SessionEnd" }, context);
  });
}
