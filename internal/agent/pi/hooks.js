// Written by `practice-watch hook install` (format 1), which overwrites any edit.
import { execFile } from "node:child_process"
import { homedir } from "node:os"
import { resolve } from "node:path"

const program = resolve(homedir(), "PROGRAM")

// run gives a hook's text, or "" whatever goes wrong.
const run = (name, ctx, more) =>
  new Promise((done) => {
    // A pi that draws no screen may be another's subagent, which has inherited its pane.
    if (ctx.mode !== "tui") return done("")
    const child = execFile(program, ["hook", name, "--agent", "pi"], { timeout: 5000 }, (_error, out) => {
      try {
        done(JSON.parse(out).hookSpecificOutput.additionalContext ?? "")
      } catch {
        done("")
      }
    })
    const session = ctx.sessionManager
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ session_id: session.getSessionId(), transcript_path: session.getSessionFile(), cwd: ctx.cwd, ...more }))
  }).catch(() => "")

const join = (...texts) => texts.filter(Boolean).join("\n\n")

export default function (pi) {
  // briefing is what the session-start hook said. It waits for the next text that goes to the model.
  let briefing = ""
  const withBriefing = (text) => {
    const both = join(briefing, text)
    briefing = ""
    return both
  }

  pi.on("session_start", async ({ reason }, ctx) => {
    const source = { startup: "startup", new: "clear" }[reason] ?? "resume"
    briefing = await run("session-start", ctx, { source })
  })
  pi.on("session_compact", async (_event, ctx) => {
    briefing = await run("session-start", ctx, { source: "compact" })
  })
  pi.on("before_agent_start", async (_event, ctx) => {
    const content = withBriefing(await run("prompt", ctx))
    if (content) return { message: { customType: "practice-watch", content, display: false } }
  })
  pi.on("tool_result", async (event, ctx) => {
    // A script's inner calls answer the script, not the model.
    if (event.parentToolCallId) return
    const content = withBriefing(await run("tool", ctx))
    if (content) pi.sendMessage({ customType: "practice-watch", content, display: false }, { deliverAs: "steer" })
  })
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    if (reason !== "reload") await run("session-end", ctx)
  })
}
