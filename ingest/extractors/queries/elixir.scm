(call
  target: (identifier) @_keyword
  (arguments . (alias) @name)
  (#any-of? @_keyword "defmodule" "defprotocol")) @definition.module
(call
  target: (identifier) @_keyword
  (arguments
    . [(identifier) @name
       (call target: (identifier) @name)
       (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (#any-of? @_keyword "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate")) @definition.function
(call target: (identifier) @_keyword (arguments . (alias) @name) (#eq? @_keyword "defimpl")) @scope
(unary_operator operand: (call target: (identifier) @_attribute) (#any-of? @_attribute "spec" "doc" "impl")) @prefix

(call
  target: (identifier) @_keyword
  (arguments . [(alias) (dot) (identifier)])
  (#any-of? @_keyword "alias" "import" "require" "use")) @import @module

(call
  target: (identifier) @call
  (#not-match? @call "^(def|defp|defmodule|defmacrop?|alias|import|require|use|if|case|cond|for|with|quote|unquote|doc|spec)$"))
(call target: (dot left: (alias) right: (identifier)) @call)
(call target: (dot left: [(identifier) (dot)] right: (identifier)) @call (arguments))
(binary_operator operator: "|>" right: (identifier) @call)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @call operator: "/"))
(call
  target: (identifier) @_keyword
  (arguments . (call target: (identifier) @call) . (keywords . (pair value: (alias) @receiver) .))
  (#eq? @_keyword "defdelegate"))
(call
  target: (identifier) @_keyword
  (arguments (keywords (pair value: (alias) @receiver) (pair value: (atom) @call)))
  (#eq? @_keyword "defdelegate"))
; `apply(Module, :name, [])`, `{Module, :name, []}`, a router's `get "/", Module, :name`, and `plug :name`.
[(arguments (alias) @receiver . (atom) @handler) (tuple (alias) @receiver . (atom) @handler)]
(call target: (identifier) @_keyword (arguments . (atom) @handler) (#any-of? @_keyword "plug" "setup" "setup_all"))
(unary_operator operand: (call target: (identifier) @_attribute (arguments (alias) @base)) (#eq? @_attribute "behaviour"))
(alias) @use

(call
  target: (identifier) @_keyword
  (arguments . (alias) @type)
  (do_block (call (arguments . [(call target: (_) @implementation) (binary_operator left: (call target: (_) @implementation))])))
  (#eq? @_keyword "defimpl"))
(call target: (identifier) @mark.private (#any-of? @mark.private "defp" "defmacrop" "defguardp"))

(comment) @comment
(unary_operator operand: (call target: (identifier) @_attribute) (#any-of? @_attribute "doc" "moduledoc" "typedoc")) @comment
