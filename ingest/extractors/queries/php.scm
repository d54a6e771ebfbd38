(namespace_definition name: (_) @name body: (_)? @body) @package

(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(trait_declaration name: (_) @name) @definition.trait
(enum_declaration name: (_) @name) @definition.enum
(function_definition name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
(const_element . (name) @name) @definition.constant

(namespace_use_declaration) @import @module
([(require_expression [(string) @module (encapsed_string) @module (_ [(string) (encapsed_string)] @module .)])
  (require_once_expression [(string) @module (encapsed_string) @module (_ [(string) (encapsed_string)] @module .)])
  (include_expression [(string) @module (encapsed_string) @module (_ [(string) (encapsed_string)] @module .)])
  (include_once_expression [(string) @module (encapsed_string) @module (_ [(string) (encapsed_string)] @module .)])]
  @import.file)

(function_call_expression function: [(name) (qualified_name)] @call)
(member_call_expression object: (_) @receiver name: (name) @call)
(nullsafe_member_call_expression object: (_) @receiver name: (name) @call)
(scoped_call_expression scope: (_) @receiver name: (name) @call)
(object_creation_expression [(name) (qualified_name)] @call)
(base_clause [(name) (qualified_name)] @base)
(class_interface_clause [(name) (qualified_name)] @base)
(use_declaration [(name) (qualified_name)] @base)
(named_type (_) @use)
(class_constant_access_expression) @use
; Callables: `[A::class, 'f']`, `[$a, 'f']`, `'A::f'`, Laravel's `'A@f'`, and a function's name.
(array_creation_expression
  . (array_element_initializer
      . [(class_constant_access_expression . (_) @receiver) (variable_name) @receiver (object_creation_expression) @receiver
         (string . (string_content) @receiver .)] .)
  . (array_element_initializer . [(string . (string_content) @handler .) (encapsed_string . (string_content) @handler .)] .) .)
([(string) (encapsed_string)] @handler (#match? @handler "^.[\\\\A-Z][\\w\\\\]*(@|::)\\w+.$"))
(function_call_expression
  function: (name) @_taker
  arguments: (arguments (argument (string . (string_content) @handler .)))
  (#match? @_taker "^(call_user_func|array_(map|filter|walk|reduce)$|u[ak]?sort$|add_(action|filter|shortcode)$|register_|set_\\w+_handler$)"))
(binary_expression "instanceof" right: [(name) (qualified_name)] @use)
(attribute [(name) (qualified_name)] @use)

[(function_definition) (method_declaration) (anonymous_function) (arrow_function)] @function
(property_declaration type: (_) @type (property_element name: (_) @field))
(property_promotion_parameter type: (_) @type name: (_) @field @local)
(simple_parameter type: (_)? @type name: (_) @local)
(assignment_expression left: (variable_name) @local right: (_) @value)
(assignment_expression
  left: (member_access_expression object: (_) @_this name: (name) @field)
  right: (_) @value
  (#eq? @_this "$this"))
(catch_clause type: (_) @type name: (_) @local)

[(function_definition return_type: (_) @result) (method_declaration return_type: (_) @result)]
(return_statement (_) @returned)
(method_declaration (visibility_modifier) @mark.private (#eq? @mark.private "private"))

(comment) @comment
(attribute) @annotation
