// Runs `lodemap`, and keeps the workspace's signals current.

const { execFile } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const vscode = require('vscode')

const POLL_MS = 250
const FADE_MS = 60_000

const setting = name => vscode.workspace.getConfiguration('lodemap').get(name)

function home() {
  const folder = setting('home') || process.env.LODEMAP_HOME || '~/.lodemap'
  return folder.replace(/^~(?=$|[\\/])/, os.homedir())
}

/** Resolves to the command's JSON. No shell is involved, and `words` cannot be taken for options. */
function lodemap(cwd, command, words = []) {
  const options = { cwd, env: { ...process.env, LODEMAP_HOME: home() }, maxBuffer: 256e6 }
  return new Promise((resolve, reject) => {
    execFile(setting('path'), [...command, '--json', '--', ...words], options, (error, out, errors) => {
      if (error?.code === 'ENOENT') reject(new Error('Cannot find lodemap. Set lodemap.path in the settings.'))
      else if (error) reject(new Error(errors.trim() || error.message))
      else resolve(out)
    })
  }).then(JSON.parse)
}

/** Changes whenever anything is recorded, and costs no process. */
function logStamp() {
  return ['log.db', 'log.db-wal', 'config.toml']
    .map(name => fs.statSync(path.join(home(), name), { throwIfNoEntry: false }))
    .map(status => `${status?.size}:${status?.mtimeMs}`)
    .join()
}

class Store {
  signals = []
  types = {}
  problem = ''
  #changed = new vscode.EventEmitter()
  onDidChange = this.#changed.event
  #seen = ''
  #read = 0
  #busy = false
  #shown = ''

  constructor() {
    const files = vscode.workspace.createFileSystemWatcher('**/*')
    const touch = () => (this.#seen = '')
    const timer = setInterval(() => this.#poll(), POLL_MS)
    this.disposables = [
      files,
      ...[files.onDidChange(touch), files.onDidCreate(touch), files.onDidDelete(touch)],
      vscode.workspace.onDidSaveTextDocument(touch),
      vscode.workspace.onDidChangeWorkspaceFolders(touch),
      vscode.workspace.onDidChangeConfiguration(touch),
      { dispose: () => clearInterval(timer) },
    ]
  }

  async #poll() {
    if (this.#busy) return
    this.#busy = true
    try {
      const stamp = logStamp()
      if (stamp !== this.#seen || Date.now() - this.#read > FADE_MS) {
        this.#seen = stamp
        this.#read = Date.now()
        await this.#refresh()
      }
    } finally {
      this.#busy = false
    }
  }

  async #refresh() {
    const found = new Map()
    const problems = []
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      try {
        const answer = await lodemap(uri.fsPath, ['sniff'])
        const real = fs.realpathSync(uri.fsPath)
        this.types = answer.types
        for (const signal of answer.signals) {
          // By way of the workspace's own spelling, which may pass through a link.
          const file = vscode.Uri.file(path.join(uri.fsPath, path.relative(real, answer.root), signal.path)).fsPath
          const colour = answer.types[signal.type] ?? 'magenta'
          const key = `${answer.root}:${signal.id}`
          found.set(key, { ...signal, key, file, colour, root: answer.root })
        }
      } catch (error) {
        problems.push(error.message)
      }
    }
    this.signals = [...found.values()]
    this.problem = problems.join('\n')
    const shown = JSON.stringify([this.signals, this.types, this.problem])
    if (shown !== this.#shown) this.#changed.fire()
    this.#shown = shown
  }
}

module.exports = { Store, lodemap }
