(class name: (_) @name) @definition.class
(module name: (_) @name) @definition.module
(method name: (_) @name) @definition.function
(singleton_method name: (_) @name) @definition.method
(assignment left: (constant) @name) @definition.constant

(call
  method: (identifier) @import
  arguments: (argument_list (string . (string_content) @module .))
  (#any-of? @import "require" "load" "autoload"))
(call
  method: (identifier) @import.relative
  arguments: (argument_list (string . (string_content) @module .))
  (#eq? @import.relative "require_relative"))

(call receiver: (_) @receiver method: (identifier) @call)
(call !receiver method: (identifier) @call)
(body_statement (identifier) @call)
(method body: (identifier) @call)
(assignment right: (identifier) @call)
(superclass [(constant) (scope_resolution)] @base)
(call
  !receiver
  method: (identifier) @_mixin
  arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_mixin "include" "extend" "prepend"))
(call
  !receiver
  method: (identifier) @_taker
  arguments: (argument_list (simple_symbol) @handler)
  (#match? @_taker "^((before|after|around)_\\w+|validate|helper_method|send|public_send|method)$"))
[(constant) (scope_resolution)] @use
(scope_resolution (constant) @qualified)
(class name: (_) @qualified)
(module name: (_) @qualified)
(call receiver: [(constant) (scope_resolution)] @qualified)

[(method) (singleton_method)] @function
[(block) (do_block)] @block
(assignment left: [(identifier) @local (instance_variable) @field] right: (_) @value)
(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
[(optional_parameter name: (_) @local) (keyword_parameter name: (_) @local) (block_parameter name: (_) @local)]

(comment) @comment
