// The radar panel. Everything that was stored reaches the page as text, never as markup.

const host = acquireVsCodeApi()
const PAGE = 200
const chosen = new Set(host.getState() ?? [])
let state = { signals: [], types: {}, problem: '' }
let limit = PAGE

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className })
  made.append(...children)
  return made
}

function button(text, className, onclick, id = text) {
  return Object.assign(element('button', className, text), { onclick, id })
}

function chip(type, colour) {
  const count = state.signals.filter(signal => signal.type === type).length
  const toggle = () => {
    if (!chosen.delete(type)) chosen.add(type)
    host.setState([...chosen])
    draw()
  }
  const made = button(`${type} ${count}`, `chip ${colour}`, toggle, type)
  made.setAttribute('aria-pressed', chosen.has(type))
  return made
}

function card(signal) {
  const { key, line, stale, orphaned } = signal
  const ask = (text, action, look = '') => button(text, look, () => host.postMessage({ action, key }), action + key)
  const notes = [orphaned ? 'orphaned' : stale && 'stale', signal.author, `${Math.round(100 * signal.strength)}%`]
  const actions = [ask('Edit', 'edit'), ...(stale && !orphaned ? [ask('Confirm', 'confirm')] : []), ask('Clear', 'clear')]
  return element(
    'article',
    signal.colour,
    element('header', '', element('b', '', signal.type), element('small', '', notes.filter(Boolean).join(' · '))),
    element('p', '', signal.message),
    ask(signal.path + (line ? `:${line}` : ''), 'jump', 'place'),
    element('footer', '', ...actions),
  )
}

function draw() {
  const focused = document.activeElement?.id
  const types = { ...state.types, ...Object.fromEntries(state.signals.map(each => [each.type, each.colour])) }
  const shown = state.signals.filter(signal => !chosen.size || chosen.has(signal.type))
  const cards = shown.slice(0, limit).map(card)
  if (shown.length > limit) cards.push(button('Show more', '', () => draw((limit += PAGE))))
  const empty = state.signals.length ? 'No signal is of this type.' : 'No signals yet. Select some code, then Add.'
  const notice = state.problem || (shown.length ? '' : empty)
  const add = button('Add', 'chip', () => host.postMessage({ action: 'add' }))
  document.querySelector('nav').replaceChildren(...Object.entries(types).map(each => chip(...each)), add)
  document.querySelector('main').replaceChildren(...(notice ? [element('p', '', notice)] : []), ...cards)
  if (focused) document.getElementById(focused)?.focus()
}

window.addEventListener('message', ({ data }) => {
  state = data
  draw()
})
host.postMessage({ action: 'ready' })
