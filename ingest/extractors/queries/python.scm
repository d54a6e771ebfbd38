(class_definition name: (identifier) @name) @definition.class
(function_definition name: (identifier) @name) @definition.function
(decorator) @prefix
(type_alias_statement . (type [(identifier) @name (generic_type . (identifier) @name)])) @definition.type
(module (assignment left: [(identifier) @name (pattern_list (identifier) @name)]) @definition.variable)
(module
  [(if_statement [(block (assignment left: (identifier) @name) @definition.variable)
                  (else_clause (block (assignment left: (identifier) @name) @definition.variable))])
   (try_statement (block (assignment left: (identifier) @name) @definition.variable))])

(import_statement name: (dotted_name) @module) @import
(import_statement name: (aliased_import name: (_) @module alias: (_) @alias)) @import
(import_from_statement
  module_name: (_) @module
  [name: (dotted_name) @name
   name: (aliased_import name: (_) @name alias: (_) @alias)
   (wildcard_import) @name]) @import

(call function: [(identifier) (attribute)] @call)
(class_definition
  superclasses: (argument_list [(identifier) @base (attribute) @base (subscript) @base]))

((string_content) @path (#match? @path "^[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)+(:[A-Za-z_][\\w.]*)?$"))
(call
  function: (attribute attribute: (identifier) @fixture)
  arguments: (argument_list (string (string_content) @path))
  (#any-of? @fixture "usefixtures" "getfixturevalue"))

(call
  function: [(identifier) @_taker (attribute attribute: (identifier) @_taker)]
  arguments: (argument_list . [(identifier) (attribute)] @receiver . (string (string_content) @handler))
  (#any-of? @_taker "object" "setattr" "getattr" "spy"))

[(function_definition) (lambda)] @function
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block
(parameters [(identifier) @local @parameter (list_splat_pattern (_) @local) (dictionary_splat_pattern (_) @local)])
(lambda_parameters (identifier) @local)
(default_parameter name: (identifier) @local value: (_) @value)
(typed_parameter . (identifier) @local @parameter type: (_) @type)
(typed_default_parameter name: (_) @local type: (_) @type)
(assignment left: (identifier) @local type: (_)? @type right: (_)? @value)
(assignment left: (pattern_list (identifier) @local) @among right: (_) @value)
(named_expression name: (_) @local value: (_) @value)
(for_statement left: [(identifier) @local (pattern_list (identifier) @local) @among] right: (_) @iterable)
(for_in_clause left: [(identifier) @local (pattern_list (identifier) @local) @among] right: (_) @iterable)
(with_item (as_pattern . (_) @wrapped alias: (_ (identifier) @local)))
(except_clause (as_pattern . (_) @type alias: (_ (identifier) @local)))
(assignment
  left: (attribute object: (identifier) @_self attribute: (identifier) @field)
  type: (_)? @type
  right: (_) @value
  (#eq? @_self "self"))

(function_definition return_type: (_) @result)
(class_definition type_parameters: (_ (type (identifier) @generic)))
(class_definition
  superclasses: (argument_list (subscript value: (_) @_generic subscript: (identifier) @generic))
  (#match? @_generic "(Generic|Protocol)$"))
[(return_statement (_) @returned) (yield (_) @returned)]
(decorator [(identifier) @decorator (attribute) @decorator (call function: (_) @decorator)])
(decorator
  (call arguments: (_ (keyword_argument name: (_) @mark.autouse value: (true))))
  (#eq? @mark.autouse "autouse"))

(comment) @comment
(block . (string) @comment)
(module . (string) @comment)
