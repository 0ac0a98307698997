// Written by `practice-watch hook install` (format 1), which overwrites any edit.
import { execFile, spawnSync } from "node:child_process"
import { homedir } from "node:os"
import { resolve } from "node:path"

const program = resolve(homedir(), "PROGRAM")
const args = (name) => ["hook", name, "--agent", "opencode"]

// run gives a hook's text, or "" whatever goes wrong.
const run = (name, input) =>
  new Promise((done) => {
    const child = execFile(program, args(name), { timeout: 5000 }, (_error, out) => {
      try {
        done(JSON.parse(out).hookSpecificOutput.additionalContext)
      } catch {
        done("")
      }
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(input))
  }).catch(() => "")

export const PracticeWatch = async ({ client, directory }) => {
  const primary = new Map() // session id -> whether it is no subagent's
  const briefed = new Set()
  const compacted = new Set()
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

  process.once("exit", () => {
    if (current) spawnSync(program, args("session-end"), { input: JSON.stringify(input(current)), timeout: 2000 })
  })

  return {
    event: async ({ event }) => {
      if (event.type === "session.compacted") compacted.add(event.properties.sessionID)
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!parts.length || !(await isPrimary(sessionID))) return
      current = sessionID
      const text = join(await briefing(sessionID), await run("prompt", input(sessionID)))
      // Parts are replayed in the order of their ids. A synthetic one reaches the model but not the screen.
      const id = parts.at(-1).id + "w"
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    "tool.execute.after": async ({ sessionID }, result) => {
      if (typeof result?.output !== "string" || !(await isPrimary(sessionID))) return
      const summary = compacted.has(sessionID) ? await briefing(sessionID) : ""
      const text = join(summary, await run("tool", input(sessionID)))
      if (text) result.output += "\n\n" + text
    },
  }
}
