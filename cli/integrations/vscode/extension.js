// Wires the extension together, and does what the radar's buttons ask.

const { randomUUID } = require('node:crypto')
const fs = require('node:fs')
const vscode = require('vscode')
const { decorate } = require('./decorations')
const { Store, lodemap } = require('./store')

function activate(context) {
  const store = new Store()
  const actions = {
    add: uri => add(store, uri),
    jump,
    edit,
    clear: signal => lodemap(signal.root, ['cleanse'], [signal.id]),
    confirm: signal => lodemap(signal.root, ['signal', 'confirm'], [signal.id]),
  }
  const act = (name, subject) => actions[name](subject).catch(error => void complain(error))

  function resolveWebviewView(view) {
    const { webview } = view
    const show = () => webview.postMessage({ signals: store.signals, types: store.types, problem: store.problem })
    webview.options = { enableScripts: true, localResourceRoots: [context.extensionUri] }
    const listeners = [
      store.onDidChange(show),
      webview.onDidReceiveMessage(({ action, key }) => {
        const signal = store.signals.find(each => each.key === key)
        if (action === 'ready') show()
        else if (action === 'add' || signal) act(action, signal)
      }),
    ]
    view.onDidDispose(() => listeners.forEach(each => each.dispose()))
    webview.html = page(context.extensionUri)
  }

  context.subscriptions.push(
    ...store.disposables,
    ...decorate(store),
    vscode.commands.registerCommand('lodemap.add', uri => act('add', uri)),
    vscode.window.registerWebviewViewProvider('lodemap.radar', { resolveWebviewView }),
  )
}

function page(folder) {
  const source = name => fs.readFileSync(vscode.Uri.joinPath(folder, name).fsPath, 'utf8')
  const nonce = randomUUID()
  return `<!doctype html><html lang="en"><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${source('radar.css')}</style>
    <nav aria-label="Filters"></nav><main></main>
    <script nonce="${nonce}">${source('radar.js')}</script></html>`
}

/** A notification would turn a Markdown link in a file's name into a real one. */
function complain(error) {
  return vscode.window.showErrorMessage(error.message.replaceAll('](', '] ('))
}

async function jump(signal) {
  const uri = vscode.Uri.file(signal.file)
  if (signal.scope === 'glob') return vscode.commands.executeCommand('workbench.action.quickOpen', signal.path)
  if (signal.scope === 'folder') return vscode.commands.executeCommand('revealInExplorer', uri)
  const line = (signal.line ?? 1) - 1
  return vscode.commands.executeCommand('vscode.open', uri, { selection: new vscode.Range(line, 0, line, 0) })
}

async function edit(signal) {
  const message = await vscode.window.showInputBox({ title: `Edit ${signal.type}`, value: signal.message })
  if (message) await lodemap(signal.root, ['signal', 'edit'], [signal.id, message])
}

/** On the selected lines, or on a file or folder of the explorer that is not the one being edited. */
async function add(store, uri) {
  const editor = vscode.window.activeTextEditor
  uri ??= editor?.document.uri
  const folder = uri && vscode.workspace.getWorkspaceFolder(uri)
  if (!folder) throw new Error('Open a file of the workspace, and select the lines to mark.')
  const targets = [{ label: vscode.workspace.asRelativePath(uri), target: uri.fsPath }]
  if (editor?.document.uri.toString() === uri.toString()) {
    const { start, end } = editor.selection
    const last = Math.max(start.line + 1, end.line + (end.character ? 1 : 0))
    const lines = last > start.line + 1 ? `${start.line + 1}-${last}` : `${last}`
    targets.unshift({ label: `${targets[0].label}:${lines}`, target: `${uri.fsPath}:${lines}`, editor })
  }
  const place = targets[1] ? await vscode.window.showQuickPick(targets, { title: 'Where' }) : targets[0]
  const type = place && (await vscode.window.showQuickPick(Object.keys(store.types), { title: 'Type of signal' }))
  const message = type && (await vscode.window.showInputBox({ title: `${type}: what must others know?` }))
  if (!message) return
  // Lodemap reads the file on disk, where the lines must be those that were selected.
  if (place.editor?.document.isDirty) await place.editor.document.save()
  await lodemap(folder.uri.fsPath, ['secrete', `--type=${type}`], [place.target, message])
}

module.exports = { activate }
