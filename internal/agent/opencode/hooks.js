// Written by `practice-watch hook install` (format 2), which overwrites any edit.
import { execFile, spawnSync } from "node:child_process"
import { homedir } from "node:os"
import { resolve } from "node:path"

const program = resolve(homedir(), "PROGRAM")
const args = (name) => ["hook", name, "--agent", "opencode"]

// start runs a hook, and passes its JSON answer to done, or undefined whatever goes wrong.
const start = (name, input, timeout, done) => {
  const child = execFile(program, args(name), { timeout }, (_error, out) => {
    let answer
    try {
      answer = JSON.parse(out)
    } catch {}
    done(answer)
  })
  child.stdin.on("error", () => {})
  child.stdin.end(JSON.stringify(input))
  return child
}

// run gives a hook's text, or "".
const run = (name, input) =>
  new Promise((done) => start(name, input, 5000, (answer) => done(answer?.hookSpecificOutput?.additionalContext ?? ""))).catch(() => "")

export const PracticeWatch = async ({ client, directory }) => {
  const primary = new Map() // session id -> whether it is no subagent's
  const briefed = new Set()
  const compacted = new Set()
  const calls = new Map() // session id and call id -> a running tool's name and input
  const waiting = new Map() // request id -> its session, and the hook that waits for the owner
  let current

  const isPrimary = async (id) => {
    if (!primary.has(id)) {
      try {
        primary.set(id, !(await client.session.get({ path: { id } })).data.parentID)
      } catch {}
    }
    return primary.get(id)
  }
  const input = (id) => ({ session_id: id, cwd: directory })
  const briefing = async (id) => {
    const source = compacted.delete(id) ? "compact" : "startup"
    if (source === "startup" && briefed.has(id)) return ""
    briefed.add(id)
    return run("session-start", { ...input(id), source })
  }
  const join = (...texts) => texts.filter(Boolean).join("\n\n")

  // The hook prints the call that carries the owner's answer. The SDK that a plugin
  // is given has no method for it, so it goes through that SDK's own transport.
  const offer = (event, request) => {
    const { tool, args } = calls.get(`${request.sessionID} ${request.tool?.callID}`) ?? {}
    const asked = { ...input(request.sessionID), event, request, tool_name: tool, tool_input: args }
    const hook = start("permission", asked, 0, async (post) => {
      if (!waiting.delete(request.id) || !post) return
      try {
        await client._client.post({ ...post, headers: { "Content-Type": "application/json" } })
      } catch {}
    })
    waiting.set(request.id, { sessionID: request.sessionID, hook })
  }
  const withdraw = (id) => {
    waiting.get(id)?.hook.kill()
    waiting.delete(id)
  }
  // An interrupted turn drops its requests and its tool calls with no event for them.
  const turnEnded = async (sessionID) => {
    for (const [id, request] of waiting) if (request.sessionID === sessionID) withdraw(id)
    for (const [id, call] of calls) if (call.sessionID === sessionID) calls.delete(id)
    if (await isPrimary(sessionID)) await run("stop", input(sessionID))
  }

  process.once("exit", () => {
    if (current) spawnSync(program, args("session-end"), { input: JSON.stringify(input(current)), timeout: 2000 })
  })

  return {
    event: async ({ event: { type, properties } }) => {
      switch (type) {
        case "session.compacted":
          return void compacted.add(properties.sessionID)
        case "session.idle":
          return turnEnded(properties.sessionID)
        case "permission.asked":
        case "question.asked":
          return offer(type, properties)
        case "permission.replied":
        case "question.replied":
        case "question.rejected":
          return withdraw(properties.requestID)
      }
    },
    "tool.execute.before": async ({ sessionID, callID, tool }, { args }) => {
      calls.set(`${sessionID} ${callID}`, { sessionID, tool, args })
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts.length || !(await isPrimary(sessionID))) return
      current = sessionID
      const text = join(await briefing(sessionID), await run("prompt", input(sessionID)))
      // Parts are replayed in the order of their ids. A synthetic one reaches the model but not the screen.
      const id = parts.at(-1).id + "w"
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      calls.delete(`${sessionID} ${callID}`)
      if (typeof result?.output !== "string" || !(await isPrimary(sessionID))) return
      const summary = compacted.has(sessionID) ? await briefing(sessionID) : ""
      const text = join(summary, await run("tool", input(sessionID)))
      if (text) result.output += "\n\n" + text
    },
  }
}
