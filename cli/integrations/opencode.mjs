// Lodemap's plug-in for OpenCode. `lodemap integration install opencode` writes and replaces this file.
// It reports each session to `lodemap hook opencode`, and imports nothing that OpenCode would have to install.

import { execFile } from 'node:child_process'

const COMMAND = []
const TIMEOUT_MS = 10_000
const UNCHECKED = 'Lodemap could not check that write against DANGER signals. Call `sniff` on its files.'
const WRITERS = ['edit', 'write', 'patch', 'apply_patch', 'bash']
const TOOLS = [...WRITERS, 'read', 'grep', 'glob']

export const Lodemap = async ({ directory }) => {
  const states = new Map()
  const warnings = new Map()
  let reported = Promise.resolve()

  function stateOf(id) {
    if (!states.has(id)) states.set(id, { root: id })
    return states.get(id)
  }

  /** Events go one after another, so that a task never closes before its last step. It never rejects. */
  function report(id, event, fields = {}) {
    const { root, cwd = directory } = stateOf(id)
    const input = { hook_event_name: event, session_id: root, agent_id: root === id ? '' : id, cwd, ...fields }
    const isGate = event === 'PreToolUse'
    const answered = (isGate ? Promise.resolve() : reported)
      .then(() => run(JSON.stringify(input)))
      .then(output => JSON.parse(output || '{}').hookSpecificOutput ?? {})
      .catch(() => (isGate ? { additionalContext: UNCHECKED } : {}))
    if (!isGate) reported = answered
    return answered
  }

  return {
    async 'chat.message'({ sessionID }, { message, parts }) {
      const state = stateOf(sessionID)
      const typed = parts.filter(part => part.type === 'text' && !part.synthetic)
      if (!typed.length || state.root !== sessionID) return
      const greeting = !state.greeted && report(sessionID, 'SessionStart', { source: state.source })
      Object.assign(state, { greeted: true, working: true, said: '', ending: 'Stop' })
      const prompt = typed.map(part => part.text).join('\n')
      const answers = [await greeting, await report(sessionID, 'UserPromptSubmit', { prompt, turn_id: message.id })]
      const text = answers.flatMap(answer => answer.additionalContext || []).join('\n\n')
      // A synthetic part reaches the model, and is not shown as the user's words. Parts are sorted by id.
      const id = `${parts.at(-1).id}0`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    },

    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      if (!WRITERS.includes(tool)) return
      const answer = await report(sessionID, 'PreToolUse', { tool_name: tool, tool_input: args })
      if (answer.permissionDecision === 'deny') throw new Error(answer.permissionDecisionReason)
      if (answer.additionalContext) warnings.set(callID, answer.additionalContext)
    },

    async 'tool.execute.after'({ tool, sessionID, callID, args }, result) {
      if (!TOOLS.includes(tool) || !result) return
      const answer = await report(sessionID, 'PostToolUse', {
        tool_name: tool,
        tool_input: args,
        tool_response: { stdout: result.output?.slice(-2000), exitCode: result.metadata?.exit ?? undefined },
      })
      result.output = [result.output, warnings.get(callID), answer.additionalContext].filter(Boolean).join('\n\n')
      warnings.delete(callID)
    },

    async 'experimental.text.complete'({ sessionID }, { text }) {
      stateOf(sessionID).said = text
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID ?? properties?.info?.id
      if (!id || !type.startsWith('session.')) return
      const state = stateOf(id)
      if (type === 'session.created') {
        const { parentID, directory: cwd } = properties.info
        // A subagent works within the task of the session at the top.
        Object.assign(state, { cwd, root: parentID ? stateOf(parentID).root : id })
      } else if (type === 'session.compacted') {
        Object.assign(state, { greeted: false, source: 'compact' })
      } else if (type === 'session.error') {
        state.ending = properties.error?.name === 'MessageAbortedError' ? 'Interrupt' : 'StopFailure'
      } else if (type === 'session.idle' && state.working) {
        state.working = false
        await report(id, state.ending, { last_assistant_message: state.said })
      }
    },

    // OpenCode waits for this before it exits, so the last events are not lost.
    async dispose() {
      for (const [id, state] of states) if (state.greeted) report(id, 'SessionEnd')
      await reported
    },
  }
}

function run(input) {
  return new Promise((resolve, reject) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true }
    const done = (error, output) => (error ? reject(error) : resolve(output))
    execFile(COMMAND[0], COMMAND.slice(1), options, done).stdin.on('error', reject).end(input)
  })
}
