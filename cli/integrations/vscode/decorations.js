// Colours marked files in the explorer, and marked lines in the gutter.

const vscode = require('vscode')

// By urgency: a theme's colour for names, and a fixed one for icons, which cannot use the theme's.
const COLOURS = {
  red: ['charts.red', '#e5484d'],
  yellow: ['charts.yellow', '#d9a400'],
  magenta: ['charts.purple', '#b05cd6'],
  cyan: ['terminal.ansiCyan', '#12a5b8'],
  white: ['foreground', '#999999'],
  blue: ['charts.blue', '#3b8eea'],
  green: ['charts.green', '#3fa34d'],
}

const urgency = signal => Object.keys(COLOURS).indexOf(signal.colour)
const label = signal => `${signal.type}${signal.stale ? ' (stale)' : ''}: ${signal.message}`

function dot(colour, stale) {
  const [theme, paint] = COLOURS[colour]
  const look = stale ? `fill="none" stroke="${paint}" stroke-width="1.5"` : `fill="${paint}"`
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="4" ${look}/></svg>`
  return vscode.window.createTextEditorDecorationType({
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${Buffer.from(svg).toString('base64')}`),
    gutterIconSize: 'contain',
    overviewRulerColor: new vscode.ThemeColor(theme),
  })
}

function decorate(store) {
  const changed = new vscode.EventEmitter()
  const dots = Object.keys(COLOURS).flatMap(colour =>
    [false, true].map(stale => ({ colour, stale, type: dot(colour, stale) })),
  )
  let byFile = new Map()

  function paint() {
    for (const editor of vscode.window.visibleTextEditors) {
      const signals = byFile.get(editor.document.uri.fsPath) ?? []
      for (const { colour, stale, type } of dots) {
        const marks = signals
          .filter(signal => signal.colour === colour && signal.stale === stale)
          .map(signal => ({
            range: editor.document.lineAt(Math.min(signal.line ?? 1, editor.document.lineCount) - 1).range,
            hoverMessage: new vscode.MarkdownString().appendCodeblock(label(signal).replaceAll('`', "'"), 'text'),
          }))
        editor.setDecorations(type, marks)
      }
    }
  }

  function provideFileDecoration(uri) {
    const signals = byFile.get(uri.fsPath) ?? []
    const first = signals.find(signal => signal.strength > 0)
    if (!first) return undefined
    const color = new vscode.ThemeColor(COLOURS[first.colour][0])
    return { badge: first.type[0], color, tooltip: signals.map(label).join('\n'), propagate: true }
  }

  function update() {
    const before = byFile
    byFile = new Map()
    for (const signal of store.signals.filter(each => !each.orphaned).sort((a, b) => urgency(a) - urgency(b))) {
      byFile.set(signal.file, [...(byFile.get(signal.file) ?? []), signal])
    }
    // Naming each file lets its colour reach folders that are not open.
    changed.fire([...new Set([...before.keys(), ...byFile.keys()])].map(file => vscode.Uri.file(file)))
    paint()
  }

  return [
    ...dots.map(each => each.type),
    vscode.window.registerFileDecorationProvider({ onDidChangeFileDecorations: changed.event, provideFileDecoration }),
    vscode.window.onDidChangeVisibleTextEditors(paint),
    store.onDidChange(update),
  ]
}

module.exports = { decorate }
